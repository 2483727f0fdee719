import { expect, test } from 'vitest';
import type { LogEvent } from '../../src/ingest/logs/event.js';
import { LogReader } from '../../src/ingest/logs/reader.js';
import { LineSplitter } from '../../src/ingest/text.js';
import { TimeReader } from '../../src/ingest/time.js';

const T = Date.UTC(2026, 2, 2, 10);
const ISO = '2026-03-02T10:00:00.000Z';

function events(text: string, chunk = 7) {
  const found: LogEvent[] = [];
  const reader = new LogReader((event) => found.push(event), new TimeReader({ zone: 'UTC', time: T }));
  const lines = new LineSplitter((line) => reader.line(line));
  for (let at = 0; at < text.length; at += chunk) lines.push(text.slice(at, at + chunk));
  lines.end();
  reader.end();
  return found;
}

test.each<[string, Partial<LogEvent>]>([
  [`${ISO} ERROR [cart] it broke`, { level: 'error', guess: 'cart', message: 'it broke' }],
  [`${ISO} [cart] WARN it broke`, { level: 'warn', guess: 'cart', message: 'it broke' }],
  ['2026-03-02 10:00:00,000 [main] INFO a.B - up', { level: 'info', guess: undefined, message: '[main] a.B - up' }],
  ['2026-03-02 10:00:00,000 - shop - ERROR - no', { level: 'error', message: 'shop no' }],
  [`${ISO}  INFO 7 --- [cart] [  main] a.B : up`, { level: 'info', guess: 'cart' }],
  ['[ERROR] 2026-03-02 10:00:00 no', { level: 'error', message: 'no' }],
  ['2026/03/02 10:00:00 [error] 7#7: no', { level: 'error', message: '7#7: no' }],
  [`\u001b[2m${ISO}\u001b[0m \u001b[31mERROR\u001b[0m no`, { level: 'error', message: 'no' }],
  ['E0302 10:00:00.000000   12 a.cc:3] no', { level: 'error', message: 'a.cc:3] no' }],
  ['Mar  2 10:00:00 web1 sshd[4]: hello', { service: 'sshd', instance: 'web1', message: 'hello' }],
  ['<11>Mar  2 10:00:00 web1 cart: no', { service: 'cart', level: 'error', message: 'no' }],
  [`<12>1 ${ISO} web1 cart 4 - [a b="c\\]"] slow`, { service: 'cart', level: 'warn', message: 'slow' }],
  ['03-02 10:00:00.000  12  13 W Tag: slow', { level: 'warn', message: 'slow' }],
  ['10.0.0.1 - - [02/Mar/2026:10:00:00 +0000] "GET /" 200', { message: '10.0.0.1 - - "GET /" 200' }],
  [`ts=${ISO} level=warn app=cart msg="a \\"b\\"" n=1`, { service: 'cart', message: 'a "b"', attributes: { n: '1' } }],
  [
    `{"time":${T},"level":50,"name":"cart","pid":1,"msg":"no","err":{"stack":"E: x\\n at y"}}`,
    { level: 'error', guess: 'cart', message: 'no\nE: x\n at y' },
  ],
  [
    `{"@timestamp":"${ISO}","log":{"level":"INFO"},"service":{"name":"cart","version":"2"},"message":"up"}`,
    { service: 'cart', version: '2', level: 'info', message: 'up' },
  ],
  [
    `{"log":"{\\"severity\\":\\"error\\",\\"message\\":\\"no\\"}\\n","stream":"stdout","time":"${ISO}"}`,
    { level: 'error', message: 'no' },
  ],
  [`${ISO} stdout P {"level":"warn",\n${ISO} stdout F "msg":"slow"}`, { level: 'warn', message: 'slow' }],
  [`cart-1  | ${ISO} ERROR no`, { service: 'cart', instance: 'cart-1', level: 'error', message: 'no' }],
  ['2026-03-02 10:00:00,000 - shop.cart - ERROR - no', { level: 'error' }],
  ['[2026-03-02 10:00:00,000: WARNING/MainProcess] slow', { level: 'warn' }],
  ['[2026-03-02 10:00:00] production.ERROR: no', { level: 'error' }],
  ['[Mon Mar 02 10:00:00.000000 2026] [proxy:error] [pid 12] no', { level: 'error' }],
  [`${ISO} 8 [ERROR] [MY-012592] no`, { level: 'error' }],
  [`${ISO} retrying after ERROR 5`, { level: undefined }],
  [`${ISO}\t8f507cfc-1111\tERROR\tno`, { level: 'error', message: '8f507cfc-1111\tERROR\tno' }],
  [`${ISO} INFO [af507cfc-1111-4697] up`, { guess: undefined, message: '[af507cfc-1111-4697] up' }],
  ['1:M 02 Mar 2026 10:00:00.000 * Ready', { message: '* Ready' }],
  [
    '[Nest] 12  - 03/03/2026, 10:00:00 AM     LOG [App] up',
    { time: T + 86_400_000, level: 'info', message: '[App] up' },
  ],
  [`ts=${ISO} level=warn msg=very slow now`, { level: 'warn', message: 'very slow now' }],
  [`{"timestamp":"${ISO}","level":"error","event":"no"}`, { message: 'no' }],
  [`{"timestamp":"${ISO}","level":"ERROR","fields":{"message":"no"}}`, { message: 'no' }],
  [`{"instant":{"epochSecond":${T / 1000},"nanoOfSecond":123456789},"message":"up"}`, { time: T + 123.456 }],
  [`{"__REALTIME_TIMESTAMP":"${T}000","PRIORITY":"3","MESSAGE":"no"}`, { level: 'error', message: 'no' }],
])('%s', (line, expected) => {
  expect(events(line)).toMatchObject([{ time: T, ...expected }]);
});

const JAVA = [
  'request failed',
  'java.lang.IllegalStateException: no',
  '\tat a.B.c(B.java:1)',
  'Caused by: a.Oops: x',
  '\t... 3 more',
];
const PYTHON = ['Traceback (most recent call last):', '  File "a.py", line 1, in f', '    g()', 'shop.Locked: no'];
const GO = ['panic: no', '', 'goroutine 1 [running]:', 'main.main()', '\t/a.go:1 +0x1'];

test.each([JAVA, PYTHON, GO].map((trace) => [trace]))('a trace stays one event however it is wrapped: %s', (trace) => {
  const lines = [...trace, 'next request'];
  const wrappings = [
    (line: string) => line,
    (line: string) => `${ISO} stderr F ${line}`,
    (line: string) => `${ISO} ${line}`,
    (line: string) => `Mar  2 10:00:00 web1 cart[4]: ${line}`,
    (line: string) => JSON.stringify({ log: `${line}\n`, stream: 'stderr', time: ISO }),
  ];
  for (const wrap of wrappings) {
    expect(events(lines.map(wrap).join('\r\n')).map((event) => event.message)).toEqual([
      trace.join('\n'),
      'next request',
    ]);
  }
});

test('interleaved sources keep their own traces', () => {
  const text = JAVA.flatMap((line) => ['a', 'b'].map((app) => `Mar  2 10:00:00 web1 ${app}1[4]: ${line}`)).join('\n');
  expect(events(text).map(({ service, message }) => [service, message])).toEqual([
    ['a1', JAVA.join('\n')],
    ['b1', JAVA.join('\n')],
  ]);
});

test('a huge line and noise lose no neighbour', () => {
  const text = `${ISO} INFO a\n${'x'.repeat(10_000_000)}\n${'a='.repeat(1_000_000)}\n\u0000\u0001{\n${ISO} INFO b`;
  const messages = events(text, 65_536).map((event) => event.message);
  expect([messages[0], messages.at(-1)]).toEqual(['a', 'b']);
});

test('times of day take the given date, and pass midnight', () => {
  const hours = events('23:00:00.000 INFO a\n01:00:00.000 INFO b').map(({ time }) => (time - T) / 3_600_000);
  expect(hours).toEqual([13, 15]);
});

test('errors of one line each stay apart, from each other and from a harmless line', () => {
  const lines = ['listening', 'Error: refused', 'Error: refused'];
  const text = lines.map((log) => JSON.stringify({ log, time: ISO })).join('\n');
  expect(events(text).map(({ message }) => message)).toEqual(lines);
});
