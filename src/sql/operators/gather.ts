/** For operators that need all of their input at once. */
import { Chunk } from '../../engine/columns/vector.js';
import { VectorBuilder } from '../../engine/columns/vector-builder.js';
import type { Column } from '../expression.js';

export type Chunks = AsyncIterable<Chunk>;

/** Copies chunks into one. */
export class ChunkBuilder {
  length = 0;
  private readonly builders: VectorBuilder[];

  constructor(private readonly columns: readonly Column[]) {
    this.builders = columns.map(({ type }) => new VectorBuilder(type === 'text'));
  }

  add(chunk: Chunk): void {
    if (chunk.length === 0) return;
    this.length += chunk.length;
    for (const [index, { id }] of this.columns.entries()) this.builders[index].add(chunk.column(id));
  }

  whole(): Chunk {
    const vectors = this.builders.map((builder) => builder.finish());
    return Chunk.of(this.length, this.columns, vectors);
  }
}

export async function gather(chunks: Chunks, columns: readonly Column[]): Promise<Chunk> {
  const builder = new ChunkBuilder(columns);
  for await (const chunk of chunks) builder.add(chunk);
  return builder.whole();
}
