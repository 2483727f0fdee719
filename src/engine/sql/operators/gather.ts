import type { Column } from '../expression.js';
import { Chunk, compact, concat, type Vector } from '../vector.js';

export type Chunks = AsyncIterable<Chunk>;

/** Collects chunks into one. It keeps their values only, and not all that a chunk is worked out from. */
export class Gathering {
  length = 0;
  private readonly parts: Vector[][];

  constructor(private readonly columns: readonly Column[]) {
    this.parts = columns.map(() => []);
  }

  add(chunk: Chunk): void {
    if (chunk.length === 0) return;
    this.length += chunk.length;
    for (const [index, { id }] of this.columns.entries()) this.parts[index].push(compact(chunk.column(id)));
  }

  whole(): Chunk {
    const vectors = this.columns.map(({ type }, index) => concat(this.parts[index], type === 'text'));
    return Chunk.of(this.length, this.columns, vectors);
  }
}

export async function gather(chunks: Chunks, columns: readonly Column[]): Promise<Chunk> {
  const gathering = new Gathering(columns);
  for await (const chunk of chunks) gathering.add(chunk);
  return gathering.whole();
}
