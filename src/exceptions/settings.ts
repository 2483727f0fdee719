/** The `exceptions` section of the settings file: where symbols are, and how tickets get to Jira. */
import { z } from 'zod';
import type { Config } from '../common/config.js';

const rule = z.strictObject({
  /** Occurrences within a day. */
  threshold: z.int().positive().default(10),
  dailyCap: z.int().nonnegative().default(5),
  errorLines: z.boolean().default(false),
});

const jira = z.strictObject({
  url: z
    .url({ protocol: /^https?$/ })
    .refine(
      (url) => /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])([:/]|$))/.test(url),
      'Use https: the token goes with every request',
    )
    .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'Give credentials as email and token, not in the URL'),
  project: z.string().regex(/^[A-Z][A-Z\d_]*$/, "Give the project's key, such as SHOP"),
  issueType: z.string().default('Bug'),
  /** Jira Cloud takes an address and an API token, and Data Center a personal access token alone. */
  email: z.string().optional(),
  token: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'A token has no spaces'),
  rule: rule.optional(),
});

export const exceptionSection = z.strictObject({ symbols: z.array(z.string()).default([]), jira: jira.optional() });

export type JiraSettings = z.output<typeof jira>;
export type Rule = z.output<typeof rule>;

export function exceptionSettings({ config }: { config: Pick<Config, 'section'> }): z.output<typeof exceptionSection> {
  return config.section('exceptions', exceptionSection);
}
