import { grown } from '../typed-arrays.js';
import { packedOf, TextPacker } from './dictionary.js';
import { lengthOf, type TextVector, type Vector } from './vector.js';

/** For each code of the vector being added, the code of its copy plus one. All zero between calls. */
let copies = new Int32Array(0);

/** Joins vectors end to end. It copies, so it keeps nothing else alive, and what it was given may be overwritten. */
export class VectorBuilder {
  private length = 0;
  private numbers = new Float64Array(0);
  private codes = new Int32Array(0);
  private readonly texts?: TextPacker;

  constructor(isText: boolean) {
    if (isText) this.texts = new TextPacker();
  }

  add(vector: Vector): void {
    if (this.texts) this.addTexts(vector as TextVector, this.texts);
    else {
      this.numbers = grown(this.numbers, this.length + lengthOf(vector));
      this.numbers.set(vector as Float64Array, this.length);
    }
    this.length += lengthOf(vector);
  }

  private addTexts({ codes, dictionary }: TextVector, texts: TextPacker): void {
    this.codes = grown(this.codes, this.length + codes.length);
    const added = this.codes.subarray(this.length);
    const packed = packedOf(dictionary);
    copies = grown(copies, dictionary.length);
    try {
      for (let row = 0; row < codes.length; row++) {
        copies[codes[row]] ||= texts.add(packed, codes[row]) + 1;
        added[row] = copies[codes[row]] - 1;
      }
    } finally {
      for (let row = 0; row < codes.length; row++) copies[codes[row]] = 0;
    }
  }

  finish(): Vector {
    const { texts, length } = this;
    return texts
      ? { codes: this.codes.subarray(0, length), dictionary: texts.finish() }
      : this.numbers.subarray(0, length);
  }
}

export function concat(vectors: readonly Vector[], isText: boolean): Vector {
  const builder = new VectorBuilder(isText);
  for (const vector of vectors) builder.add(vector);
  return builder.finish();
}
