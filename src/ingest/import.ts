/** `faultline import`: files in, a new incident folder and its receipt out. */
import { basename, resolve } from 'node:path';
import { InputError } from '../common/input-error.js';
import { redact } from '../common/redact.js';
import { DAY_MS } from '../common/time-units.js';
import { Collector, type SourceTally } from './collector.js';
import { decodeFile } from './decode.js';
import { type DecodeOptions, Feed, NO_DEPLOYED_SERVICE, NO_SERVICE } from './feed.js';
import { forEachFile, type InputFile, type WalkOptions } from './files.js';
import { injectedFault } from './formats/benchmarks.js';
import { Snapshots } from './formats/snapshots.js';
import type { Receipt } from './receipt.js';
import type { MergeOptions } from './spellings.js';
import { textOfHead } from './text.js';
import { checkZone } from './zone.js';

const WEEK_MS = 7 * DAY_MS;

export interface ImportOptions extends DecodeOptions, MergeOptions, Pick<WalkOptions, 'nameOf' | 'onProgress'> {
  /** The folder's name unless set. */
  title?: string;
  /** Told the folder of temporary files, so that the caller can remove it if the process is ended. */
  onScratch?(path: string): void;
  /** May add files to the folder, which then appear with it. */
  beforeCommit?(draft: string, receipt: Receipt): Promise<void>;
}

function checkServices({ notes, skipped, named, unnamedLogs, taken }: SourceTally): void {
  const stop = (problem: string): never => {
    throw new InputError(`${problem} no service. Pass --service NAME`);
  };
  if (skipped.has(NO_DEPLOYED_SERVICE)) stop('a deployment in it names');
  if (!notes.has(NO_SERVICE)) return;
  if (!named) stop('it names');
  // Then the few names are likely to be threads or modules that stood where a service could.
  if (unnamedLogs * 2 > taken) stop('most of its lines name');
}

/** Reads files, folders and archives into a new incident folder. If it throws, nothing was written. */
export async function importFiles(
  paths: readonly string[],
  dir: string,
  options: ImportOptions = {},
): Promise<Receipt> {
  if (options.zone !== undefined) checkZone(options.zone);
  const collector = await Collector.create(dir, options);
  const { scratch, draft } = collector.writer;
  options.onScratch?.(scratch);
  const snapshots = new Snapshots();
  const injections: { file: string; onset: number }[] = [];

  async function visit(file: InputFile): Promise<void> {
    const tally = collector.tallyOf(file.name);
    const feed = new Feed(tally, file.name, { ...options, isFile: true });
    if (basename(file.name) === 'inject_time.txt') {
      return void injections.push({ file: file.name, onset: feed.times.read(textOfHead(file.head)) });
    }
    await decodeFile(file, feed, snapshots);
    checkServices(tally);
    if (tally.taken === 0 && tally.skipped.size === 0 && !snapshots.isWaiting(feed)) feed.skip('no rows');
  }

  try {
    const onSkip = (name: string, reason: string): void => collector.tallyOf(name).skip(reason, 1);
    await forEachFile(paths, visit, { ...options, scratch, onSkip });
    snapshots.end();
    const receipt = await collector.close();
    for (const { file, onset } of injections) {
      const fault = injections.length === 1 && onset > 0 ? injectedFault(resolve(file), receipt) : undefined;
      if (fault) {
        const { writeLabels } = await import('../incident/labels.js');
        await writeLabels(draft, { culprits: [fault.culprit], fault: fault.fault, onset });
      }
      const note = fault
        ? "It and its folder's name gave labels.json."
        : 'It gave no labels: that takes one time, in a folder named SERVICE_FAULT.';
      receipt.notes.push({ file, note });
    }
    if (Date.parse(receipt.end) - Date.parse(receipt.start) > WEEK_MS) {
      receipt.notes.push({
        file: basename(dir),
        note: 'The events span more than a week. Check that they belong to one incident.',
      });
    }
    await options.beforeCommit?.(draft, receipt);
    await collector.commit({ title: redact(options.title ?? basename(resolve(dir))) });
    return receipt;
  } finally {
    await collector.writer.abort();
  }
}
