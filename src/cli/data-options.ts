/** The options that say where data and incidents are kept. */
import type { Command } from 'commander';
import { collect } from '../ingest/flags.js';

export const DEFAULT_DATA_FOLDER = '.faultline';

/** `doctor` takes these as `serve` does, so that it examines the same folders. */
export function addDataOptions(command: Command): Command {
  return command
    .option('--data <dir>', 'for the store, checkpoints, the recording and imported incidents', DEFAULT_DATA_FOLDER)
    .option('--incidents <dir>', 'an incident or a folder of them; may be repeated', collect, []);
}
