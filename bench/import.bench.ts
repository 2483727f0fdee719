/**
 * Importing against its libraries alone: parsing the file, and writing the columns that the import wrote. The
 * reference gets those columns ready-made, so picking fields, reading times, redacting and sorting all count
 * against the import. IMPORT_MB sets the size for the ratios, IMPORT_LARGE_MB that for memory, and IMPORT_ONLY picks formats.
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { type ColumnSource, parquetWriteFile } from 'hyparquet-writer';
import { otlpRequestType } from '../src/ingest/formats/otlp-protobuf.js';
import { isTimestamp, openParquet } from '../src/parquet/reader.js';
import { alternate, type Result, ratioResult } from './compare.js';
import { contentOf, FORMATS, type Format } from './import/corpus.js';
import { EXPORTS } from './import/exports.js';

const MB = 1e6;
const RATIO_BYTES = Number(process.env.IMPORT_MB ?? 4) * MB;
const LARGE_BYTES = Number(process.env.IMPORT_LARGE_MB ?? 100) * MB;
const ONLY = new RegExp(process.env.IMPORT_ONLY ?? '', 'i');
const BUILT = new URL('../dist/ingest/import.js', import.meta.url).href;

const PARSERS: Record<Format['parser'], (bytes: Buffer) => unknown> = {
  json: (bytes) => JSON.parse(bytes.toString()),
  'json lines': (bytes) =>
    bytes
      .toString()
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  lines: (bytes) => bytes.toString().split('\n'),
  csv: (bytes) => parse(bytes),
  protobuf(bytes) {
    for (let at = 0; at < bytes.length; at += 4 + bytes.readUInt32BE(at)) {
      otlpRequestType('traces').decode(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at)));
    }
  },
};

async function columnsIn(path: string): Promise<ColumnSource[]> {
  const { columns, groups } = await openParquet(path);
  return Promise.all(
    columns.map(async (column): Promise<ColumnSource> => {
      const data = (await Promise.all(groups.map((group) => group.read(column.name)))).flatMap((cells) =>
        Array.from<unknown>(cells),
      );
      if (isTimestamp(column))
        return { name: column.name, type: 'INT64', data: data.map((time) => BigInt(Math.round(Number(time) * 1000))) };
      return {
        name: column.name,
        type: column.type === 'BYTE_ARRAY' ? 'STRING' : (column.type as 'DOUBLE' | 'BOOLEAN'),
        data,
      };
    }),
  );
}

/** Imports a file, and gives the ratio and the table that came of it. */
async function compare(
  name: string,
  input: string,
  parseInput: () => unknown,
  folder: string,
): Promise<[Result, string]> {
  const { importFiles }: typeof import('../src/ingest/import.js') = await import(BUILT);
  let out = '';
  const ours = (): Promise<unknown> => {
    out = mkdtempSync(join(folder, 'out-'));
    return importFiles([input], out);
  };
  await ours();
  const table = join(out, readdirSync(out).find((file) => file.endsWith('.parquet')) ?? '');
  const columnData = await columnsIn(table);
  const libraries = async (): Promise<void> => {
    await parseInput();
    parquetWriteFile({ filename: join(folder, 'reference.parquet'), columnData, rowGroupSize: 65_536 });
  };
  const times = await alternate({ ours, libraries }, 3);
  return [ratioResult(`import ${name}`, times.ours, times.libraries, 1.5), table];
}

/** A process of its own, so that its peak memory is the import's. */
async function measureLarge(
  format: Format,
  bytes: number,
  folder: string,
): Promise<{ seconds: number; megabytes: number }> {
  const [input, out] = [join(folder, 'large'), mkdtempSync(join(folder, 'large-'))];
  await writeFile(input, contentOf(format, bytes));
  const script = `const { importFiles } = await import(process.argv[1]);
    const began = process.cpuUsage();
    await importFiles([process.argv[2]], process.argv[3]);
    console.log(JSON.stringify({ seconds: process.cpuUsage(began).user / 1e6, megabytes: process.resourceUsage().maxRSS * 1024 / 1e6 }));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script, BUILT, input, out], {
    encoding: 'utf8',
  });
  rmSync(out, { recursive: true });
  return JSON.parse(output);
}

export async function run(report: (result: Result) => void): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'));
  const formats = Object.entries({ ...FORMATS, ...EXPORTS }).filter(([name]) => ONLY.test(name));
  try {
    for (const [name, format] of formats) {
      const input = join(folder, 'input');
      await writeFile(input, contentOf(format, RATIO_BYTES));
      const [result, table] = await compare(name, input, () => PARSERS[format.parser](readFileSync(input)), folder);
      report(result);
      if (name !== 'long CSV') continue;
      const readColumns = async (): Promise<void> => {
        const { columns, groups } = await openParquet(table);
        for (const group of groups) for (const column of columns) await group.read(column.name);
      };
      report((await compare('Parquet', table, readColumns, folder))[0]);
    }
    for (const [name, format] of formats.filter(
      ([name]) => LARGE_BYTES > 0 && (process.env.IMPORT_ONLY || /long CSV|JSON Lines logs/.test(name)),
    )) {
      const quarter = await measureLarge(format, LARGE_BYTES / 4, folder);
      const whole = await measureLarge(format, LARGE_BYTES, folder);
      const growth = (whole.seconds / quarter.seconds).toFixed(1);
      report({
        work: `import ${LARGE_BYTES / MB} MB of ${name}`,
        figure: `${whole.megabytes.toFixed(0)} MB at most; ${whole.seconds.toFixed(1)} s of CPU, ${growth}× that for a quarter`,
        target: 'under 500 MB',
        met: whole.megabytes < 500,
      });
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
