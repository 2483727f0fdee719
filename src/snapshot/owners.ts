/** Who looks after each service, and where its runbook is. */
import { z } from 'zod';

/** The `services` section of the settings file, by the name that a verdict gives. */
export const serviceSettings = z.record(
  z.string(),
  z.strictObject({ owner: z.string().trim().min(1), runbook: z.url({ protocol: /^https?$/ }) }).partial(),
);

type Services = z.output<typeof serviceSettings>;

export function settingsOf(service: string, services: Services): Services[string] {
  return Object.hasOwn(services, service) ? services[service] : {};
}
