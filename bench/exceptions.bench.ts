import { createReadStream, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Random } from '../generator/random.js';
import { tallyLogFile } from '../src/exceptions/read/log-file.js';
import { redactedTables, tallyPaths } from '../src/exceptions/read/read.js';
import { RECORDING, recordExceptions } from '../src/exceptions/store/record.js';
import { Tally } from '../src/exceptions/tally.js';
import { openStore } from '../src/store/store.js';
import { createMiner, mineTemplate } from '../src/templates/miner.js';
import { alternate, type Result, ratioResult, SEED } from './compare.js';

const SAMPLES = fileURLToPath(new URL('../../shared/samples/logs', import.meta.url));
const HOUR_START = Date.UTC(2026, 2, 2, 10);
const TIMED_LINES = 1_000_000;
const STORED_LINES = 10_000_000;
const EXCEPTIONS = 200;
const SERVICES = 8;
/** The messages are prepared once, with this many sets of values each. Headers and traces differ on every line. */
const VARIANTS = 4;

const letters = (n: number): string =>
  n.toString(26).replace(/./g, (digit) => String.fromCharCode(97 + Number.parseInt(digit, 26)));

/** Each system's messages, which are one service's. */
function sampleMessages(random: Random): string[][] {
  const vary = (line: string): string => line.replace(/\d/g, () => String(Math.floor(random.unit() * 10)));
  return readdirSync(SAMPLES)
    .filter((name) => name.endsWith('.txt'))
    .map((name) => readFileSync(join(SAMPLES, name), 'utf8').trimEnd().split('\n'))
    .map((lines) => lines.flatMap((line) => Array.from({ length: VARIANTS }, () => vary(line))));
}

/** Java, Python or Node, with 10 to 30 frames. */
function traceOf(kind: number, id: number): string[] {
  const name = letters(kind);
  const depths = Array.from({ length: 10 + (kind % 21) }, (_, depth) => depth);
  if (kind % 4 === 2) {
    const frames = depths.flatMap((depth) => [
      `  File "/srv/shop/${name}.py", line ${depth + 9}, in step_${letters(depth)}`,
      '    return following(order)',
    ]);
    return ['Traceback (most recent call last):', ...frames, `ValueError: order ${id} is not valid`];
  }
  if (kind % 4 === 3) {
    return [
      `RangeError: order ${id} is too large`,
      ...depths.map((depth) => `    at step${letters(depth)} (/srv/shop/${name}.js:${depth + 9}:17)`),
    ];
  }
  const frames = depths.map((depth) =>
    depth < 5
      ? `\tat com.example.shop.${name}.OrderService.step${letters(depth)}(OrderService.java:${depth + 40})`
      : `\tat org.springframework.web.filter.Filter${letters(depth)}.doFilter(Filter.java:${depth + 100})`,
  );
  const cause =
    kind % 4 === 0
      ? [`Caused by: java.io.IOException: cannot reach 10.0.0.${id % 250}`, ...frames.slice(0, 3), '\t... 12 more']
      : [];
  return [`java.lang.IllegalStateException: order ${id} is locked`, ...frames, ...cause];
}

/** An hour of logs from eight services. Of its events 5% are error lines, and 1% more have a stack trace. */
function* corpus(total: number): Generator<Buffer> {
  const random = new Random(String(SEED));
  const below = (limit: number): number => Math.floor(random.unit() * limit);
  const messages = sampleMessages(random);
  for (let written = 0; written < total; ) {
    const lines: string[] = [];
    const second = new Date(HOUR_START + (written / total) * 3_600_000).toISOString().slice(0, 20);
    while (lines.length < 1000) {
      const [dice, kind] = [random.unit(), below(EXCEPTIONS)];
      const service = kind % SERVICES;
      const level = dice < 0.06 ? 'ERROR' : dice < 0.1 ? 'WARN' : dice < 0.25 ? 'DEBUG' : 'INFO';
      const header = `${second}${100 + below(900)}Z ${level} [service-${letters(service)}] [http-exec-${below(60)}]`;
      const own = messages[service % messages.length];
      if (dice < 0.01) lines.push(`${header} request ${below(1e9)} failed`, ...traceOf(kind, below(1e6)));
      else lines.push(`${header} ${own[below(own.length)]}`);
    }
    written += lines.length;
    yield Buffer.from(`${lines.join('\n')}\n`);
  }
}

async function countLines(path: string): Promise<number> {
  let lines = 0;
  for await (const text of createReadStream(path, { encoding: 'utf8', highWaterMark: 128 * 1024 })) {
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) lines++;
  }
  return lines;
}

async function speed(folder: string, report: (result: Result) => void): Promise<void> {
  const path = join(folder, 'hour.log');
  await writeFile(path, corpus(TIMED_LINES));
  const { ours, reading } = await alternate({
    async ours() {
      const tally = new Tally();
      await tallyPaths(tally, [path]);
      redactedTables(tally);
    },
    reading: () => countLines(path),
  });
  const lines = await countLines(path);
  const megabytes = Math.round(statSync(path).size / 1e6);
  report(
    ratioResult(`${megabytes} MB of raw lines to tables, against decoding and finding line ends`, ours, reading, 4),
  );
  const rate = lines / ours / 1000;
  report({
    work: 'the same, as a rate',
    figure: `${rate.toFixed(2)} million lines/s`,
    target: 'at least 1.1',
    met: rate >= 1.1,
  });
}

async function mining(report: (result: Result) => void): Promise<void> {
  const lines = sampleMessages(new Random(String(SEED))).flat();
  const miner = createMiner();
  const { mine } = await alternate({ mine: () => lines.map((line) => mineTemplate(miner, line)) });
  const length = Math.round(lines.join('').length / lines.length);
  report({
    work: `the template of a known line of ${length} characters`,
    figure: `${Math.round((mine * 1e6) / lines.length)} ns`,
  });
}

async function space(folder: string, report: (result: Result) => void): Promise<void> {
  let rawBytes = 0;
  const tally = new Tally();
  async function* measured(): AsyncGenerator<Buffer> {
    for (const chunk of corpus(STORED_LINES)) {
      rawBytes += chunk.length;
      yield chunk;
    }
  }
  await tallyLogFile(tally, measured(), {});
  const tables = redactedTables(tally);
  const store = await openStore({ dataDir: folder, onError: console.error });
  await recordExceptions(store.db, { workspace: 'T1', source: RECORDING, position: 1 }, tables);
  const [{ bytes }] = await store.db.query<{ bytes: number }>(
    `select sum(pg_total_relation_size(tablename::text))::float8 as bytes from pg_tables where tablename like 'exception%'`,
  );
  await store.close();
  const traces = tables.exceptions.filter(({ language }) => language !== 'log').length;
  report({
    work: `space for 10 million lines (${traces} exceptions, ${tables.exceptions.length - traces} kinds of error line), with indexes`,
    figure: `${Math.round(rawBytes / bytes)}× less (${(bytes / 1e6).toFixed(2)} MB against ${Math.round(rawBytes / 1e6)} MB)`,
    target: 'at least 1,000× less',
    met: rawBytes / bytes >= 1000 && traces === EXCEPTIONS,
  });
}

async function memory(report: (result: Result) => void): Promise<void> {
  setFlagsFromString('--expose-gc');
  const collect: () => void = runInNewContext('gc');
  const heap = (): number => {
    collect();
    return process.memoryUsage().heapUsed / 1e6;
  };
  const tally = new Tally();
  const before = heap();
  const held: number[] = [];
  for (let n = 1; n <= 400_000; n++) {
    const trace = n % 4 === 0 ? `\njava.lang.Error\n\tat shop.Cart.${letters(n)}(Cart.java:1)` : '';
    tally.add(tally.instanceOf('cart', 'host', '1'), HOUR_START, `${letters(n)} went ${letters(n * 7)}${trace}`, true);
    if (n % 200_000 === 0) held.push(heap() - before);
  }
  report({
    work: 'memory held when every line is another error, after 200,000 and 400,000',
    figure: held.map((megabytes) => `${megabytes.toFixed(0)} MB`).join(' and '),
    target: 'bounded',
    met: held[1] < held[0] * 1.5,
  });
}

export async function run(report: (result: Result) => void): Promise<void> {
  if (!existsSync(SAMPLES))
    return report({ work: 'exceptions', figure: 'skipped: ../shared/samples/logs is not here' });
  const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'));
  try {
    await speed(folder, report);
    await mining(report);
    await memory(report);
    await space(folder, report);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
