/** The flags of an import, defined once for the terminal and for Slack. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../common/input-error.js';
import type { ImportOptions } from './import.js';
import type { ImportSettings } from './settings.js';

export interface ImportFlags extends Partial<ImportSettings> {
  service?: string;
  time?: string;
  title?: string;
}

function addRename(pair: string, renames: Record<string, string> = {}): Record<string, string> {
  const [, from, to] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
  if (!from) throw new InvalidArgumentError('Write it as OLD=NEW.');
  return { ...renames, [from]: to };
}

/** Lets an option be given several times. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** The flags that say how to read files. The terminal and a mention in Slack take the same ones. */
export function addImportFlags(command: Command): Command {
  return command
    .option('--service <name>', 'the service of rows that name none')
    .option('--tz <zone>', 'the zone of times that name none, such as UTC or Europe/Berlin')
    .option('--time <time>', 'the time of a file that has none, in ISO 8601')
    .addOption(new Option('--date-order <order>', 'how to read 01/02/2026').choices(['dmy', 'mdy']))
    .addOption(new Option('--decimal <mark>', 'how to read 1,234').choices(['point', 'comma']))
    .option('--rename <old=new>', 'store a service under another name (repeatable)', addRename)
    .option('--no-merge', 'keep spellings such as cart and cartservice apart')
    .option('--include <pattern>', 'keep only these names of nested JSON, such as "jvm.*" (repeatable)', collect)
    .option('--exclude <pattern>', 'leave out these names of nested JSON (repeatable)', collect)
    .option('--title <text>', "the incident's title");
}

/** A flag outranks the settings file. */
export async function importOptions(flags: ImportFlags, settings: Partial<ImportSettings>): Promise<ImportOptions> {
  const { TimeReader } = await import('./time.js');
  const { checkZone } = await import('./zone.js');
  const zone = flags.tz ?? settings.tz;
  if (zone !== undefined) checkZone(zone);
  const dateOrder = flags.dateOrder ?? settings.dateOrder;
  const time = flags.time === undefined ? undefined : new TimeReader({ zone, dateOrder }).read(flags.time);
  if (Number.isNaN(time)) throw new InputError(`--time "${flags.time}" is not a time such as 2026-03-02T10:00:00Z.`);
  return {
    service: flags.service,
    title: flags.title,
    zone,
    time,
    dateOrder,
    decimal: flags.decimal ?? settings.decimal,
    rename: { ...settings.rename, ...flags.rename },
    merge: flags.merge !== false && settings.merge !== false,
    include: flags.include ?? settings.include,
    exclude: [...(settings.exclude ?? []), ...(flags.exclude ?? [])],
    redact: flags.redact !== false && settings.redact !== false,
  };
}
