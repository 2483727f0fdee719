/** The sections of the settings file, which `serve` checks before it starts anything. */
import { accessSettings } from '../bot/permissions.js';
import { sqlLimits } from '../bot/sql-limits.js';
import type { Config } from '../common/config.js';
import { InputError } from '../common/input-error.js';
import { exceptionSection } from '../exceptions/settings.js';
import { didYouMean } from '../incident/catalogue.js';
import { captureSettings } from '../ingest/servers/settings.js';
import { importSettings } from '../ingest/settings.js';
import { recorderSettings } from '../recorder/settings.js';
import { linkSettings } from '../snapshot/links.js';
import { serviceSettings } from '../snapshot/owners.js';
import { webhookSection } from '../watch/webhook.js';

/** Every section of the settings file. A test holds faultline.example.yaml to this. */
export const SECTIONS = {
  access: accessSettings,
  capture: captureSettings,
  exceptions: exceptionSection,
  import: importSettings,
  links: linkSettings,
  recorder: recorderSettings,
  services: serviceSettings,
  sql: sqlLimits,
  webhook: webhookSection,
};

/** A misspelt `access` would otherwise let people in, and any other mistake would wait for an outage to show itself. */
export function checkSections(config: Config): void {
  const known = Object.keys(SECTIONS);
  const unknown = config.names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const advice = didYouMean(unknown, known) || ` The sections are ${known.join(', ')}.`;
    throw new InputError(`The settings file has an unknown section, "${unknown}".${advice}`);
  }
  for (const [name, schema] of Object.entries(SECTIONS)) config.section(name, schema);
}
