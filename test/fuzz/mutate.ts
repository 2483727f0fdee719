import fc from 'fast-check';

/** Long enough that a parser which takes quadratic time breaks the cap. */
const MAX_BYTES = 120_000;

const AWKWARD = [
  ...'\0\n\r\t "\'`\\%$*()[]{}<>,;:.|=-+/#@09aZ\u2028\ufeff😀İ',
  ...['__proto__', 'constructor', 'null', 'NaN', '-1', '1e999', '99999999999999999999', '\\ud800', '\\u0000', '%E0'],
].map((text) => Buffer.from(text));
const EXTREME_BYTES = ['00', '7f', '80', 'ff', 'ffffff7f', 'feffffff07', 'ffffffffffffffffff01'].map((hex) =>
  Buffer.from(hex, 'hex'),
);

const edit = fc.record({
  kind: fc.oneof(
    fc.constantFrom('cut', 'drop', 'insert', 'overwrite', 'flip', 'splice', 'repeat', 'flood'),
    fc.constant('swap' as const),
  ),
  at: fc.nat(),
  length: fc.integer({ min: 1, max: 12 }),
  pick: fc.nat(),
});

type Edit = typeof edit extends fc.Arbitrary<infer Value> ? Value : never;

function apply(input: Buffer, { kind, at: anywhere, length, pick }: Edit, seeds: Buffer[], isBinary: boolean) {
  const at = anywhere % (input.length + 1);
  const words = isBinary ? EXTREME_BYTES : AWKWARD;
  const word = words[pick % words.length];
  const put = (bytes: Buffer, replaced = 0) =>
    Buffer.concat([input.subarray(0, at), bytes, input.subarray(at + replaced)]);
  const many = (unit: Buffer) =>
    Buffer.concat(Array(Math.floor(Math.max(0, MAX_BYTES - input.length) / (unit.length || 1))).fill(unit));
  // Moving bytes only breaks a binary file's offsets, which the first check then catches.
  switch (isBinary && kind !== 'cut' && kind !== 'flip' ? 'overwrite' : kind) {
    case 'cut':
      return input.subarray(0, at);
    case 'drop':
      return put(Buffer.alloc(0), length);
    case 'insert':
      return put(word);
    case 'overwrite':
      return put(word, word.length);
    case 'flip':
      return put(Buffer.of(input[at] ^ (1 << (pick % 8))), 1);
    case 'splice': {
      const other = seeds[pick % seeds.length];
      return put(other.subarray(pick % (other.length + 1)).subarray(0, 8 * length));
    }
    // One word for another mostly leaves the syntax whole, and so reaches what comes after it.
    case 'swap': {
      const words = String(seeds[pick % seeds.length]).match(/'[^']*'|[\w.]+/g) ?? [''];
      const other = length > 9 ? word : Buffer.from(words[(pick >> 8) % words.length]);
      const found = /(?<![\w.])(?:'[^']{0,40}'|[\w.]+)/g;
      found.lastIndex = at;
      const { 0: old = '', index = at } = found.exec(input.toString('latin1')) ?? {};
      return Buffer.concat([input.subarray(0, index), other, input.subarray(index + old.length)]);
    }
    case 'repeat':
      return put(many(input.subarray(at, at + length)));
    case 'flood':
      return put(many(word));
  }
}

/** The valid examples, and then `count` damaged copies of them. */
export function* inputsFrom(seeds: Buffer[], isBinary: boolean, count: number, seed: number) {
  yield* seeds;
  const plans = fc.noBias(fc.tuple(fc.constantFrom(...seeds), fc.array(edit, { minLength: 1, maxLength: 3 })));
  for (const [start, edits] of fc.sample(plans, { numRuns: count, seed })) {
    yield edits.reduce<Buffer>((input, each) => apply(input, each, seeds, isBinary), start);
  }
}
