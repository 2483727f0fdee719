/** The settings that apply to every import. */
import { z } from 'zod';

/** The `import` section of the settings file: defaults for the flags of the same names. */
export const importSettings = z.strictObject({
  tz: z.string().optional(),
  dateOrder: z.enum(['dmy', 'mdy']).optional(),
  decimal: z.enum(['point', 'comma']).optional(),
  rename: z.record(z.string(), z.string().min(1)).default({}),
  merge: z.boolean().default(true),
  include: z.array(z.string()).default([]),
  exclude: z.array(z.string()).default([]),
  redact: z.boolean().default(true),
});

export type ImportSettings = z.output<typeof importSettings>;
