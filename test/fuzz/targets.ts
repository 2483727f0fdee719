/** Each target gives a result or throws an InputError. Each imports its own code, so that its process starts quickly. */
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../src/common/input-error.js';
import { ARGUMENTS, LOG_LINES, MESSAGES, PROMETHEUS, QUERIES, TABLES, TIMES, TRACES } from './examples.js';

interface Target {
  examples: (string | Uint8Array)[];
  isBinary?: boolean;
  runs: number;
  /** `path` holds the input too. */
  parse(input: Buffer, path: string): unknown;
  stop?(): Promise<void>;
}

const T = Date.UTC(2026, 2, 2, 10);
const PITFALLS = new URL('../fixtures/pitfalls/', import.meta.url);

/** One parser's refusal does not keep the input from the next. */
function tryEach(...parsers: (() => unknown)[]) {
  for (const parse of parsers) {
    try {
      parse();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
}

/** As `faultline import` reads a file, from recognising its format on. */
async function importing(examples: Target['examples'], runs = 400): Promise<Target> {
  const { decodeFile } = await import('../../src/ingest/decode.js');
  const { Feed } = await import('../../src/ingest/feed.js');
  const { forEachFile } = await import('../../src/ingest/files.js');
  const { Snapshots } = await import('../../src/ingest/formats/snapshots.js');
  const nothing = () => {};
  const checkTime = (time: number) => assert.ok(Number.isFinite(time), `A row has the time ${time}`);
  const sink = {
    skip: nothing,
    note: nothing,
    call: nothing,
    flush: async () => {},
    series: () => checkTime,
    add: (_: string, row: { time: number }) => checkTime(row.time),
  };
  async function parse(_: Buffer, path: string) {
    const snapshots = new Snapshots();
    const feed = new Feed(sink, 'input', { service: 'cart', zone: 'Europe/Berlin', time: T });
    await forEachFile([path], (file) => decodeFile(file, feed, snapshots));
    snapshots.end();
  }
  return { examples, parse, runs };
}

async function smallIncident(folder: string) {
  const { IncidentWriter } = await import('../../src/incident/writer.js');
  const writer = await IncidentWriter.create(join(folder, 'incident'));
  for (let row = 0; row < 12; row++) {
    const common = { time: T + row * 1000, service: `s${row % 3}` };
    const span = { trace_id: `t${row}`, span_id: 'a', operation: 'GET /', duration_ms: row, attributes: '{"a":1}' };
    writer.add('spans', { ...common, ...span, error: row % 2 === 0 });
    writer.add('metrics', { ...common, name: 'cpu', value: row });
    writer.add('logs', { ...common, message: `no ${row}` });
  }
  await writer.commit({ title: 'Small' });
  return join(folder, 'incident');
}

export const TARGETS: Record<string, (folder: string) => Promise<Target>> = {
  'log lines': () => importing(LOG_LINES),
  'Prometheus text': () => importing(PROMETHEUS),
  CSV: () => importing(TABLES, 150),
  'JSON exports': () =>
    importing(
      readdirSync(PITFALLS).flatMap((name) => (name.endsWith('.json') ? [readFileSync(new URL(name, PITFALLS))] : [])),
    ),

  async SQL(folder) {
    const { runQuery } = await import('../../src/sql/query.js');
    const { openIncident } = await import('../../src/incident/incident.js');
    const { incidentSource } = await import('../../src/incident/query/source.js');
    const source = incidentSource(await openIncident(await smallIncident(folder)), {});
    const parse = (input: Buffer) => runQuery(String(input), source, { clock: () => 0 });
    return { examples: QUERIES, parse, runs: 2000 };
  },

  async 'stack traces'() {
    const { Tally } = await import('../../src/exceptions/tally.js');
    const { exceptionIn } = await import('../../src/exceptions/find.js');
    function parse(input: Buffer) {
      const tally = new Tally();
      tally.add(tally.instanceOf('cart', 'cart-1', '1'), T, String(input), true);
      return [tally.finish(), exceptionIn(String(input))];
    }
    return { examples: TRACES, parse, runs: 1500 };
  },

  async times() {
    const { parseCursor } = await import('../../src/incident/cursor.js');
    const { parseWindow } = await import('../../src/ingest/servers/window.js');
    const { TimeReader } = await import('../../src/ingest/time.js');
    function parse(input: Buffer) {
      const text = String(input);
      const [from, to] = text.split(' to ');
      tryEach(
        () => new TimeReader({}).read(text),
        () => new TimeReader({ zone: 'Europe/Berlin', time: T, dateOrder: 'dmy' }).read(text),
        () => new Date(parseCursor(text, { start: T, end: T + 7_200_000 })).toISOString(),
        () => parseWindow(from, to, 'Asia/Tokyo', T).map((time) => new Date(time).toISOString()),
      );
    }
    return { examples: TIMES, parse, runs: 2000 };
  },

  async 'Parquet pages'(folder) {
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const { openParquet } = await import('../../src/parquet/reader.js');
    const duck = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
    const examples = [readFileSync(join(await smallIncident(folder), 'spans.parquet'))];
    for (const codec of ['uncompressed', 'snappy', 'zstd', 'gzip']) {
      const rows = `select make_timestamp(i * 1000000) "time", if(i % 5 = 0, null, 's' || i % 3) service, 't' || i trace_id,
        if(i % 7 = 0, null, i % 4)::double duration_ms, i % 2 = 0 "error" from range(60) t(i)`;
      await duck.run(`copy (${rows}) to '${folder}/example' (format parquet, compression ${codec})`);
      examples.push(readFileSync(join(folder, 'example')));
    }
    const types = { time: 'time', service: 'text', trace_id: 'text', duration_ms: 'number', error: 'flag' } as const;
    async function parse(_: Buffer, path: string) {
      for (const group of (await openParquet(path)).groups) {
        for (const [column, type] of Object.entries(types)) {
          const vector = group.decoder(column, type)?.() ?? (await group.read(column));
          assert.equal(('codes' in vector ? vector.codes : vector).length, group.length);
        }
      }
    }
    return { examples, parse, isBinary: true, runs: 1500 };
  },

  async 'thread phrases'() {
    const { summaryMarkdown } = await import('../../src/summary/markdown.js');
    const { summarize } = await import('../../src/summary/summarize.js');
    function parse(input: Buffer) {
      const messages = [{ ts: '1', isApp: false, time: T, author: 'On-call', text: String(input), url: null }];
      return summaryMarkdown(summarize({ thread: { messages, complete: true, isReplay: false } }));
    }
    return { examples: MESSAGES, parse, runs: 500 };
  },

  async 'write-ahead log'() {
    const { encodeFrame, framesOf } = await import('../../src/recorder/storage/frames.js');
    const columns = (n: number) => ({ time: Float64Array.of(T + n), service: ['cart'], message: [`line ${n}`] });
    const log = Buffer.concat(
      [0, 1, 2].map((n) => encodeFrame(T + n, { batches: [], tables: { logs: { length: 1, columns: columns(n) } } })),
    );
    const contentsOf = (bytes: Buffer) =>
      [...framesOf(bytes)].flatMap((frame) => frame.open() ?? []).map((each) => JSON.stringify(each));
    const written = contentsOf(log);
    function parse(input: Buffer) {
      for (const contents of contentsOf(input)) assert.ok(written.includes(contents), 'A damaged frame was believed');
    }
    return { examples: [log], parse, isBinary: true, runs: 2000 };
  },

  /** Every verb, in a channel and in a replay's thread. Tasks are dropped: their parsers are the targets above. */
  async 'command arguments'(data) {
    const { pino } = await import('pino');
    const { runVerb } = await import('../../src/bot/verbs.js');
    const { startServer } = await import('../../src/cli/server.js');
    const { Shutdown } = await import('../../src/cli/shutdown.js');
    const log = pino({ level: 'silent' });
    const shutdown = new Shutdown(log);
    const options = { port: 0, host: '127.0.0.1', data, incidents: [], scorer: 'default', worker: true, capacity: 1e6 };
    const served = await startServer(options as any, { logLevel: 'silent' }, log, shutdown);
    served.practice!.settings.rateLimits = false;
    const slack = served.practice!.drive();
    const bot = { ...served.bot, run: async () => {} };
    const nothing = async () => {};
    const place = { workspace: bot.workspace, channel: 'C0INCIDENTS' };
    const request = {
      bot,
      user: 'U0ONCALL',
      place,
      privatePlace: place,
      files: [],
      tell: nothing,
      dismiss: nothing,
      commit: (work: any) => bot.db.transaction(work),
      run: nothing,
      post: nothing,
    };
    await runVerb({ ...request, text: 'replay guided' }, 'command');
    const threadTs = (await slack.waitForMessage(({ reactions }) => reactions)).ts;
    const verbs = bot.features.flatMap(({ commands, mentions }) => Object.keys({ ...commands, ...mentions }));
    let turn = 0;
    // A quarter of the verbs at a time, since the cap on time is for one input.
    async function parse(input: Buffer) {
      turn++;
      for (const verb of ['', ...verbs].filter((_, index) => (index + turn) % 4 === 0)) {
        const where = input.length % 2 ? place : { ...place, threadTs };
        await runVerb({ ...request, place: where, text: `${verb} ${input}` }, 'mention').catch((error) => {
          if (!(error instanceof InputError)) throw error;
        });
      }
    }
    return { examples: ARGUMENTS, parse, runs: 150, stop: shutdown.run };
  },
};
