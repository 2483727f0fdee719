/** Joins vectors into one whose length is not known beforehand. */
import { grown } from '../../common/typed-arrays.js';
import { packedOf, TextPacker } from './dictionary.js';
import { lengthOf, type TextVector, type Vector } from './vector.js';

/** For each code of the vector being added, the code of its copy plus one. All zero between calls. */
let copies = new Int32Array(0);
let used = new Int32Array(0);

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
    copies = grown(copies, dictionary.length);
    used = grown(used, codes.length);
    let count = 0;
    for (let row = 0; row < codes.length; row++) {
      const code = codes[row];
      if (copies[code] === 0) {
        used[count++] = code;
        copies[code] = texts.length + count;
      }
      added[row] = copies[code] - 1;
    }
    for (let index = 0; index < count; index++) copies[used[index]] = 0;
    texts.addAll(packedOf(dictionary), used.subarray(0, count));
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
