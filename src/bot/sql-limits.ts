import { z } from 'zod';

/** The `sql` section of the settings file: what one query from Slack may use. */
export const sqlLimits = z.strictObject({
  seconds: z.number().positive().default(20),
  megabytes: z.number().int().min(64).default(1024),
});
