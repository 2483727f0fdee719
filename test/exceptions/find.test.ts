import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { exceptionIn } from '../../src/exceptions/find.js';
import { blamedFrame, fingerprintOf } from '../../src/exceptions/fingerprint.js';
import { shared } from '../support/paths.js';
import { fixture, NODE, PYTHON, SINGLE_TRACES, tracesIn } from './support.js';

const fingerprints = (text: string) => tracesIn(text).map(fingerprintOf);
const eachLine = (text: string, change: (line: string, at: number) => string) =>
  text.split('\n').map(change).join('\n');
const clock = (at: number) => `10:00:00.${100 + at}`;

describe.each(SINGLE_TRACES)('trace %#', (text, language, types, thrower) => {
  const expected = fingerprints(text);

  it(`is ${language}: ${types}`, () => {
    const [trace, ...others] = tracesIn(text);
    expect([trace.language, trace.chain.map(({ type }) => type), others]).toEqual([language, types, []]);
    expect(blamedFrame(trace)?.name).toContain(thrower);
  });

  it.each<[string, () => string]>([
    ['among log lines', () => `2026-03-02 10:00:00 ERROR it failed\n${text}\n2026-03-02 10:00:01 INFO next`],
    ['after a header on its first line', () => `2026-03-02 10:00:00 ERROR [main] ${text}`],
    ['with Windows line ends', () => text.replaceAll('\n', '\r\n')],
    ['with trailing and no-break spaces', () => eachLine(text, (line) => `${line} `.replaceAll(' ', '\u00a0'))],
    ['with carriage returns alone', () => text.replaceAll('\n', '\r')],
    ['in colour', () => eachLine(text, (line) => `\u001b[31m${line}\u001b[0m`)],
    ['in JSON', () => JSON.stringify({ level: 'error', oops: { detail: text }, again: text })],
    ['in JSON in JSON', () => JSON.stringify({ log: JSON.stringify({ detail: text }) })],
    ['in logfmt', () => `level=error detail=${JSON.stringify(text)} n=1`],
    ['flattened by syslog', () => text.replaceAll('\n', '#012').replaceAll('\t', '#011')],
    ['in logcat', () => eachLine(text, (line, at) => `03-02 ${clock(at)}  41  41 E AndroidRuntime: ${line}`)],
    ['between the lines of another thread', () => text.replaceAll('\n', '\n2026-03-02 10:00:00 INFO paid 12\n')],
  ])('is found %s', (_, wrap) => {
    expect(fingerprints(wrap())).toEqual(expected);
  });

  it('is told from another container’s trace, line by line', () => {
    const [ours, theirs] = [text, fixture('proguard/obfuscated.txt')].map((each) => each.split('\n'));
    const mixed = Array.from({ length: 30 }, (_, at) => [
      at < ours.length ? `web-1  | ${clock(at)} ${ours[at]}` : [],
      at < theirs.length ? `web-2  | ${clock(at)} ${theirs[at]}` : [],
    ]);
    expect(fingerprints(mixed.flat(2).join('\n')).sort()).toEqual(
      [...expected, ...fingerprints(theirs.join('\n'))].sort(),
    );
  });

  it('is found next to any other trace', () => {
    for (const [other] of SINGLE_TRACES) {
      expect(fingerprints(`${other}\n${text}`)).toEqual([...fingerprints(other), ...expected]);
    }
  });

  it('is not lost after a trace that was cut off, or after noise', () => {
    const cutOff = fc
      .tuple(fc.constantFrom(...SINGLE_TRACES), fc.nat(600))
      .map(([[other], length]) => other.slice(0, length));
    fc.assert(
      fc.property(fc.oneof(cutOff, fc.string({ unit: 'binary' })), (before) => {
        expect(fingerprints(`${before}\n2026-03-02 10:00:00 ERROR it failed\n${text}`).at(-1)).toBe(expected[0]);
      }),
      { numRuns: 300 },
    );
  });
});

describe('finding traces', () => {
  it.each(['chromium-terser', 'spidermonkey-terser', 'javascriptcore-terser'])('reads %s', (name) => {
    const traces = tracesIn(fixture(`browser/${name}.txt`));
    expect(traces.map(({ language, chain }) => [language, chain[0].type, chain[0].frames[0].name])).toEqual([
      ['javascript', 'TypeError', 't'],
      ['javascript', 'RangeError', 'o'],
    ]);
  });

  it.each([
    ['kotlin', 'at shop.CartTest.adds two items(CartTest.kt:4)'],
    ['scala', 'at app//shop.Cart$.$anonfun$add$1(Cart.scala:4) ~[shop.jar:1.0]'],
    ['android', 'at android.os.Handler.dispatchMessage (Handler.java:99)'],
  ])('knows %s by its frames', (language, frame) => {
    expect(exceptionIn(`java.lang.Error\n\t${frame}`)).toMatchObject({ language, type: 'java.lang.Error' });
  });

  it.each([
    ['(node:1) UnhandledPromiseRejectionWarning: Error: no\n    at A.b [as c] (net.js:1:2)', 'Error'],
    ['error: duplicate key\n    at async save (/app/a.js:1:2)', 'error'],
    ['Exception in thread "main" SoldOut: none\n\tat Main.main(Main.java:3)', 'SoldOut'],
    ['[info]   a.b.TestFailedException: 1\n[info]   at a.Spec.f(Spec.scala:4)', 'a.b.TestFailedException'],
    ['==1==ERROR: AddressSanitizer: heap-use-after-free on 0x6\n    #0 0x4f in use() a.cc:5:1', 'heap-use-after-free'],
    ['http: panic serving [::1]:5: no\ngoroutine 5 [running]:\nmain.f()\n\t/a.go:1 +0x1', 'panic'],
    ['cannot pay\nmain.pay\n\t/src/pay.go:12', 'error'],
  ])('reads %j', (text, type) => {
    expect(exceptionIn(text)?.type).toBe(type);
  });

  it('reads the device, system and carrier of an iOS report', () => {
    const [trace] = tracesIn(fixture('ios-report.crash'));
    expect(trace.device).toMatchObject({
      model: 'iPhone14,2',
      os: 'iPhone OS 17.4 (21E219)',
      carrier: 'Example Mobile',
    });
    expect([trace.chain[0].type, blamedFrame(trace)?.name]).toEqual(['NSRangeException', '-[Cart itemAt:]']);
  });

  it('reads an .ips report', () => {
    const report = {
      modelCode: 'iPhone14,2',
      exception: { type: 'EXC_BREAKPOINT' },
      faultingThread: 1,
      threads: [{ frames: [] }, { frames: [{ imageIndex: 0, imageOffset: 16, symbol: 'Cart.total()' }] }],
      usedImages: [{ name: 'Shop' }],
    };
    const [trace] = tracesIn(`{"app_name":"Shop","bug_type":"309"}\n${JSON.stringify(report, null, 2)}`);
    expect([trace.chain[0].type, trace.device?.model, blamedFrame(trace)?.name]).toEqual([
      'EXC_BREAKPOINT',
      'iPhone14,2',
      'Cart.total()',
    ]);
  });

  it.each([
    'job done\n  at 10:00:00',
    'Error: it failed\nretrying at 2026-03-02T10:00:00',
    'Error: cannot log in\ndeploy@bastion:22',
    'IOException was handled\nlooked at config.load(twice)',
    'steps:\n#1 build (cached) from main\n#2 test',
  ])('finds none in %j', (text) => {
    expect(exceptionIn(text)).toBeNull();
  });

  it.each(['x', ' at a.b(', '\\n\\tat ', '"', '@', '\\', ' '])('gets past a 10 MB line of %j', (piece) => {
    const line = piece.repeat(1e7 / piece.length);
    expect(fingerprints(`${PYTHON}\n${line}\n${NODE}`)).toEqual([...fingerprints(PYTHON), ...fingerprints(NODE)]);
  });
});

const samples = shared('samples/stacktraces');

describe.runIf(samples)('real traces', () => {
  const typesIn = (path: string) =>
    tracesIn(readFileSync(join(samples!, path), 'utf8')).map(({ language, chain }) => `${language} ${chain[0].type}`);

  it('names the type that follows each failing test in Defects4J, and merges only the same failure', () => {
    const all = readdirSync(join(samples!, 'java/defects4j')).flatMap((name) => {
      const text = readFileSync(join(samples!, 'java/defects4j', name), 'utf8');
      const stated = [...text.matchAll(/^--- .*\n([\w.$]+)/gm)].map((match) => `java ${match[1]}`);
      expect(typesIn(`java/defects4j/${name}`)).toEqual(stated);
      return [...new Set(fingerprints(text))];
    });
    expect(new Set(all).size).toBe(all.length);
  });

  it.each(
    Object.entries({
      'android/anr': 'android ANR',
      'android/xcrash-java': 'android java.lang.IllegalStateException',
      'android/xcrash-native': 'android SIGSEGV',
      'cpp/brpc': 'cpp Check failed',
      'cpp/glog': 'cpp SIGSEGV',
      'go/dump': 'go goroutine dump',
      'go/java-then': 'java java.lang.RuntimeException,go panic',
      'go/panic': 'go panic',
      'ios/XCD': 'ios SIGSEGV',
      'ios/kscrash-Abort': 'ios EXC_CRASH',
      'ios/kscrash-Bad': 'ios EXC_BAD_ACCESS',
      'ios/kscrash-NS': 'ios NSInvalidArgumentException',
      'ios/kscrash-Stack': 'ios EXC_BAD_ACCESS',
      'ios/kscrash-Zombie': 'ios EXC_BAD_ACCESS',
      'ios/xcode16': 'ios crash',
      'javascript/mocha': 'javascript AssertionError,javascript Error',
      'javascript/module': 'javascript Error',
      'javascript/pino': 'javascript TypeError',
      'python/flask': 'python ExpiredCertException',
      'python/loguru-chained': 'python ValueError',
      'python/loguru-grouped': 'python ExceptionGroup',
      'python/loguru-nested': 'python ZeroDivisionError,python ValueError',
      'python/loguru-notes':
        'python ValueError,python ExceptionGroup,python TabError,python SyntaxError,python TypeError',
      'python/loguru-recursion': 'python RecursionError',
      'python/loguru-syntax': 'python SyntaxError',
      'python/pep654-group': 'python ValueError',
      'python/pep654-nested': 'python ExceptionGroup',
      'scala/SPARK-4660': 'scala java.lang.ClassNotFoundException',
      'scala/SPARK-4790': 'scala sbt.ForkMain$ForkError',
      'scala/SPARK-4826': 'scala java.lang.IllegalStateException',
      'scala/SPARK-4841': 'python Py4JJavaError,python NotImplementedError,scala org.apache.spark.SparkException',
      'scala/SPARK-4908':
        'scala org.apache.hadoop.hive.ql.metadata.HiveException,scala java.lang.NullPointerException,scala org.apache.spark.sql.execution.QueryExecutionException,scala org.apache.hive.service.cli.HiveSQLException',
      'scala/SPARK-4959': 'scala java.util.NoSuchElementException',
      'scala/spark3': 'scala org.apache.spark.shuffle.FetchFailedException',
    }),
  )('reads %s', (start, expected) => {
    const files = readdirSync(samples!, { recursive: true, encoding: 'utf8' }).filter((path) => path.startsWith(start));
    expect(files).not.toEqual([]);
    for (const path of files) expect(String([...new Set(typesIn(path))])).toBe(expected);
  });
});
