import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fingerprintOf } from '../../../src/exceptions/fingerprint.js';
import { type LogFileOptions, tallyLogFile } from '../../../src/exceptions/read/log-file.js';
import { redactedTables, tallyPaths } from '../../../src/exceptions/read/read.js';
import { Tally } from '../../../src/exceptions/tally.js';
import { IncidentWriter } from '../../../src/incident/writer.js';
import { scratch } from '../../support/paths.js';
import { NODE, PYTHON, SINGLE_TRACES, tracesIn } from '../support.js';

const TIME = '2026-03-02T10:00:00.000Z';
const printOf = (text: string) => fingerprintOf(tracesIn(text)[0]);
const header = (level: string) => `${TIME} ${level} [cart]`;

async function read(text: string | Buffer, options: LogFileOptions = {}) {
  const tally = new Tally();
  const bytes = Buffer.from(text);
  const chunks = async function* () {
    for (let at = 0; at < bytes.length; at += 65_536) yield bytes.subarray(at, at + 65_536);
  };
  await tallyLogFile(tally, chunks(), options);
  return redactedTables(tally);
}

const countsIn = async (text: string | Buffer, options?: LogFileOptions) =>
  Object.fromEntries(
    (await read(text, options)).exceptions.map((each) => [
      each.language === 'log' ? each.message : each.fingerprint,
      each.count,
    ]),
  );

const perLine = (wrap: (line: string) => string) => (text: string) => text.split('\n').map(wrap).join('\n');

const LAYOUTS: Record<string, (text: string) => string> = {
  bare: (text) => text,
  'below an error': (text) => `${header('ERROR')} it failed\n${text}`,
  'below a warning': (text) => `${header('WARN')} retrying\n${text}`,
  'in a known JSON field': (text) => JSON.stringify({ time: TIME, level: 'error', msg: 'oops', stack: text }),
  'in any JSON field': (text) => JSON.stringify({ time: TIME, level: 'info', msg: 'oops', extra: { why: text } }),
  'in logfmt': (text) => `time=${TIME} level=warn msg=oops why=${JSON.stringify(text)}`,
  'in Docker’s JSON': perLine((line) => JSON.stringify({ log: `${line}\n`, stream: 'stderr', time: TIME })),
  'in a CRI log': perLine((line) => `${TIME} stderr F ${line}`),
  'from Compose': perLine((line) => `cart-1  | ${line}\nbank-1  | ${header('INFO')} paid`),
  'from syslog': perLine((line) => `Mar  2 10:00:00 web1 cart[41]: ${line}`),
};

describe('reading a log file', () => {
  it.each(Object.entries(LAYOUTS))('counts every kind of trace %s', async (_, lay) => {
    for (const [text] of SINGLE_TRACES) {
      const log = [lay(text), `${header('INFO')} all is well`, lay(text)].join('\n');
      // glog's line has a header of its own, so the error above it is another event.
      const above = /^F\d/.test(text) && log.includes('it failed') ? { 'it failed': 2 } : {};
      expect(await countsIn(log), text).toEqual({ [printOf(text)]: 2, ...above });
    }
  });

  it('finds a trace whose every line was logged as info', async () => {
    for (const text of [PYTHON, SINGLE_TRACES[0][0]]) {
      expect(await countsIn(perLine((line) => `${header('INFO')} out: ${line}`)(text))).toEqual({ [printOf(text)]: 1 });
    }
  });

  it('counts by service and minute, and gives a trace the time of the line above it', async () => {
    const later = '2026-03-02T10:05:30.000Z';
    const { instances, counts } = await read(`${header('ERROR')} x\n${NODE}\n${later} WARN [bank] y\n${NODE}`);
    expect(counts.map(({ instance, minute, count }) => [instances[instance].service, minute! * 60_000, count])).toEqual(
      [
        ['cart', Date.parse(TIME), 1],
        ['bank', Date.parse(later) - 30_000, 1],
      ],
    );
  });

  it('counts an error line that interrupts a trace', async () => {
    const [first, ...rest] = SINGLE_TRACES[0][0].split('\n');
    const log = [`${header('ERROR')} x`, first, rest[0], `${header('ERROR')} disk 3 is full`, ...rest.slice(1)].join(
      '\n',
    );
    expect(await countsIn(log)).toEqual({ [printOf(SINGLE_TRACES[0][0])]: 1, 'disk <*> is full': 1 });
  });

  it('gives what parsing every line gives', async () => {
    const plain = fc
      .constantFrom('INFO', 'DEBUG', 'WARN', 'ERROR', 'FATAL')
      .map((level) => `${header(level)} saw INFO and ERROR`);
    const json = fc
      .constantFrom('info', 'error', 30, 50)
      .map((level) => JSON.stringify({ level, time: TIME, msg: 'INFO came' }));
    const trace = fc.tuple(fc.constantFrom(...Object.values(LAYOUTS).slice(1, 6)), fc.constantFrom(...SINGLE_TRACES));
    await fc.assert(
      fc.asyncProperty(
        fc.array(
          fc.oneof(
            plain,
            json,
            trace.map(([lay, [text]]) => lay(text)),
          ),
        ),
        async (lines) => {
          expect(await countsIn(lines.join('\n'))).toEqual(await countsIn(lines.join('\n'), { countTraffic: true }));
        },
      ),
    );
  });

  it('loses no trace between batches', async () => {
    const log = SINGLE_TRACES.map(([text]) => `${text}\n`)
      .join('')
      .repeat(500);
    expect(await countsIn(log)).toEqual(Object.fromEntries(SINGLE_TRACES.map(([text]) => [printOf(text), 500])));
  });

  it.each([
    ['a 10 MB line', Buffer.from(`${header('INFO')} ${'x '.repeat(5e6)}`)],
    ['binary noise', Buffer.from(fc.sample(fc.nat(255), 200_000))],
  ])('loses nothing around %s', async (_, middle) => {
    const around = Buffer.from(`\n${header('ERROR')} x\n${NODE}\n${header('ERROR')} disk 3 is full\n`);
    expect(await countsIn(Buffer.concat([around, middle, around]))).toMatchObject({
      [printOf(NODE)]: 2,
      'disk <*> is full': 2,
    });
  });

  it('leaves an ambiguous date unknown, and counts its line', async () => {
    expect((await read('03/04/2026 10:00:00 ERROR it broke')).exceptions).toMatchObject([
      { count: 1, firstSeen: null },
    ]);
  });

  it('keeps secrets out of samples and templates', async () => {
    const secret = 'password=hunter for ann@example.com';
    const tables = await read(
      `${header('ERROR')} ${secret}\n${header('ERROR')} x\nError: ${secret}\n    at f (a.js:1:1)`,
    );
    expect(tables.exceptions).toHaveLength(2);
    expect(JSON.stringify(tables)).not.toMatch(/hunter|ann@/);
  });
});

describe('reading paths', () => {
  it('takes archives, and incidents whose rows hold one line of a trace each', async () => {
    const dir = scratch();
    writeFileSync(join(dir, 'old.log.gz'), gzipSync(PYTHON));
    const writer = await IncidentWriter.create(join(dir, 'incident'));
    for (const [at, message] of PYTHON.split('\n').entries()) {
      for (const instance of ['a', 'b'])
        writer.add('logs', { time: 1e12 + at, service: 'cart', instance, level: 'error', message });
    }
    await writer.commit({ title: 'Rows' });
    const tally = new Tally();
    await tallyPaths(tally, [dir]);
    expect(tally.finish().exceptions).toMatchObject([{ fingerprint: printOf(PYTHON), count: 3 }]);
  });
});
