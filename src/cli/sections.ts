import { exceptionSection } from '../bot/exceptions/settings.js';
import { accessSettings } from '../bot/permissions.js';
import { sqlLimits } from '../bot/sql-limits.js';
import { InputError } from '../engine/input-error.js';
import { linkSettings } from '../engine/links.js';
import { didYouMean } from '../incident/catalogue.js';
import { captureSettings } from '../ingest/servers/settings.js';
import { importSettings } from '../ingest/settings.js';
import type { Config } from '../jobs/config.js';
import { recorderSettings } from '../recorder/settings.js';

/** Every section of the settings file. A test holds faultline.example.yaml to this. */
export const SECTIONS = {
  access: accessSettings,
  capture: captureSettings,
  exceptions: exceptionSection,
  import: importSettings,
  links: linkSettings,
  recorder: recorderSettings,
  sql: sqlLimits,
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
