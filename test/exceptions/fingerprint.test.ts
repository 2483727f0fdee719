import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { exceptionIn } from '../../src/exceptions/find.js';
import { FINGERPRINT_VERSION, fingerprintOf } from '../../src/exceptions/fingerprint.js';
import { Tally } from '../../src/exceptions/tally.js';
import { fixture, SINGLE_TRACES, tracesIn } from './support.js';

const print = (text: string) => exceptionIn(text)!.fingerprint;
const hex = (length: number) => fc.stringMatching(new RegExp(`^[0-9a-f]{${length - 1}}[0-9]$`));

/** What differs between two occurrences of one bug. */
const occurrence = fc.record({
  line: fc.integer({ min: 1, max: 9999 }),
  id: fc.oneof(
    fc.nat().map(String),
    fc.uuid(),
    fc.ipV4(),
    fc.emailAddress().map((text) => text.replace(/^[^@]*/, 'ann')),
  ),
  quoted: fc.stringMatching(/^[a-z ]{0,12}$/),
  address: hex(12),
  build: hex(8),
  root: fc.constantFrom('/srv/shop', '/home/ci/release-2', '/opt/a/b'),
  depth: fc.integer({ min: 1, max: 6 }),
});
type Occurrence = typeof occurrence extends fc.Arbitrary<infer Value> ? Value : never;

const WRITERS: Record<string, (at: Occurrence, thrower: string) => string> = {
  java: (o, thrower) =>
    `shop.SaleException: sale ${o.id}\n\tat shop.Till$$EnhancerBySpringCGLIB$$${o.build}.pay(<generated>)\n` +
    `\tat jdk.internal.reflect.GeneratedMethodAccessor${o.line}.invoke(Unknown Source)\n` +
    `Caused by: java.lang.IllegalStateException: no "${o.quoted}" in ${o.id} at Cart@${o.build}\n` +
    `\tat shop.Cart.${thrower}(Cart.java:${o.line})\n${`\tat shop.Cart.lambda$walk$${o.line}(Cart.java:3)\n`.repeat(o.depth)}\t... ${o.line} more`,
  python: (o, thrower) =>
    `Traceback (most recent call last):\n${`  File "${o.root}/cart.py", line 3, in walk\n    walk()\n`.repeat(o.depth)}` +
    `  File "${o.root}/cart.py", line ${o.line}, in ${thrower}\nValueError: no '${o.quoted}' in <Cart at 0x${o.address}> ${o.id}`,
  v8: (o, thrower) =>
    `RangeError: no item ${o.id}\n    at ${thrower} (https://example.com${o.root}/main.${o.build}.js?v=${o.line}:1:${o.line})\n` +
    `    at walk (${o.root}/chunk-${o.build.toUpperCase()}.js:2:3)\n`.repeat(o.depth),
  firefox: (o, thrower) => `Error: no item ${o.id}\n${thrower}@https://example.com/index-${o.build}.js:1:${o.line}`,
  go: (o, thrower) =>
    `panic: no item ${o.id}\n\ngoroutine ${o.line} [running]:\nmain.(*Cart).${thrower}(0x${o.address})\n\t${o.root}/cart.go:${o.line} +0x1d\n` +
    `main.walk.func${o.line}({0x${o.address}, 0x2})\n\t${o.root}/cart.go:3 +0x${o.build}\n`.repeat(o.depth),
  gdb: (o, thrower) =>
    `Program received signal SIGSEGV, Segmentation fault.\n#0  0x${o.address} in shop::${thrower} (n=${o.line}) at ${o.root}/cart.cc:${o.line}\n` +
    Array.from({ length: o.depth }, (_, at) => `#${at + 1}  0x${o.address} in walk<int> (n=${at}) at cart.cc:3\n`).join(
      '',
    ),
  ios: (o, thrower) =>
    `Hardware Model: iPhone${o.depth},1\nException Type:  EXC_BAD_ACCESS (SIGSEGV)\n\nThread ${o.depth} Crashed:\n` +
    `0   Shop    0x${o.address} 0x${o.build} + ${o.line} (-[Cart ${thrower}] + ${o.line})`,
};

describe.each(Object.entries(WRITERS))('a fingerprint in %s', (_, write) => {
  it('stays the same whatever the dynamic data', () => {
    fc.assert(fc.property(occurrence, occurrence, (a, b) => print(write(a, 'add')) === print(write(b, 'add'))));
  });

  it('changes with the throwing frame', () => {
    const names = fc.uniqueArray(fc.stringMatching(/^do[A-Z][a-z]{1,8}[0-9]?$/), { minLength: 2, maxLength: 2 });
    fc.assert(fc.property(occurrence, names, (at, [a, b]) => print(write(at, a)) !== print(write(at, b))));
  });
});

const java = (heading: string, ...names: string[]) =>
  [heading, ...names.map((name) => `\tat ${name}(A.java:1)`)].join('\n');

describe('fingerprints', () => {
  it('ignore generated class names', () => {
    const found = tracesIn(fixture('12-java-generated-names.log')).map(fingerprintOf);
    expect([found.length, new Set(found).size]).toEqual([3, 1]);
  });

  it('ignore where in a cycle the stack ran out', () => {
    const overflow = (...names: string[]) => print(java('java.lang.StackOverflowError', ...names));
    expect(overflow('a.A.leaf', 'a.A.x', 'a.A.y', 'a.A.x', 'a.A.y')).toBe(overflow('a.A.y', 'a.A.x', 'a.A.y', 'a.A.x'));
  });

  it.each([
    ['user alice not found', 'user bob not found'],
    ['expected:<red> but was:<dark blue>', 'expected:<x> but was:<y>'],
    ['bad Order(state=PAID)', 'bad Order(state=NEW)'],
    ['expired on Mon Mar 02 10:00:00 UTC 2026', 'expired on Sat Jan 03 11:00:00 UTC 2026'],
  ])('mask %j', (a, b) => {
    expect(print(java(`a.BadException: ${a}`, 'a.A.x'))).toBe(print(java(`a.BadException: ${b}`, 'a.A.x')));
  });

  it.each([
    ['messages', java('a.BadException: cart is locked', 'a.A.x'), java('a.BadException: cart is empty', 'a.A.x')],
    [
      'causes under one wrapper',
      `${java('a.WrapException', 'a.A.x')}\n${java('Caused by: java.io.IOException', 'a.A.y')}`,
      `${java('a.WrapException', 'a.A.x')}\n${java('Caused by: java.sql.SQLException', 'a.A.y')}`,
    ],
    [
      'callers of an assertion helper',
      ...['a.T.one', 'a.T.two'].map((caller) =>
        java('java.lang.AssertionError', 'org.junit.Assert.fail', ...Array(6).fill('a.Checks.that'), caller),
      ),
    ],
    [
      'properties read from undefined',
      ...['id', 'price'].map(
        (name) => `TypeError: Cannot read properties of undefined (reading '${name}')\n at f (a.js:1:2)`,
      ),
    ],
  ])('keep different %s apart', (_, a, b) => {
    expect(print(a)).not.toBe(print(b));
  });

  it('change only together with their version', () => {
    expect([FINGERPRINT_VERSION, ...SINGLE_TRACES.map(([text]) => print(text))]).toMatchInlineSnapshot(`
      [
        2,
        "e8708b06cbd992e4",
        "40e4d023d0667fb7",
        "67ec4b9542b0578f",
        "493cafa17cb65c46",
        "b0dec5bef37815cf",
        "be60828724bb3651",
        "a434d9d6cc23f97f",
        "4359d2c78956d19c",
      ]
    `);
  });
});

it("a coroutine's copy of an exception is the same bug, and is still known by its fingerprint of version 1", () => {
  const original = [
    'java.lang.IllegalStateException: basket is locked',
    '\tat com.example.Basket.close(Basket.kt:12)',
    '\tat com.example.Basket$close$1.invokeSuspend(Basket.kt)',
  ].join('\n');
  const copy = `${original}\n\tat _COROUTINE._BOUNDARY._(CoroutineDebugging.kt:46)\nCaused by: ${original}`;
  const tally = new Tally();
  for (const [at, text] of [original, copy].entries())
    tally.add(tally.instanceOf('cart', 'cart-1', '1'), at, text, true);
  expect(tally.finish().exceptions).toMatchObject([
    { fingerprint: '5bb1705e2867443a', aliases: ['cbe9e24d13779ce7'], count: 2 },
  ]);
});
