import { resolve } from 'node:path';
import type { Command } from 'commander';
import { InputError } from '../../common/input-error.js';
import { DEFAULT_DATA_FOLDER } from '../data-options.js';
import { loadDotEnv, readSettings } from '../settings.js';

export function define(command: Command): void {
  command
    .description('move the embedded store to the PostgreSQL database in DATABASE_URL')
    .option('--data <dir>', 'the data folder, whose faultline must be stopped', DEFAULT_DATA_FOLDER)
    .action(async ({ data }: { data: string }) => {
      loadDotEnv();
      const { databaseUrl } = readSettings();
      if (!databaseUrl) throw new InputError('Set DATABASE_URL to the PostgreSQL database that the store goes to.');
      const { moveToPostgres } = await import('../../store/move.js');
      const { rows, keptIn } = await moveToPostgres(resolve(data), databaseUrl);
      for (const [table, count] of Object.entries(rows)) console.log(`${String(count).padStart(9)}  ${table}`);
      console.log(
        `\nThese rows are now in PostgreSQL. Start faultline with this DATABASE_URL and the same data folder.`,
      );
      console.log(`The embedded store is kept in ${keptIn} until you delete it.`);
    });
}
