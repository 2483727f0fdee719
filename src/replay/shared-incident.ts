import type { Batch, TableName } from '../engine/tables.js';
import type { Incident } from '../incident/incident.js';
import { knownRange, type TablePart } from '../incident/table-reader.js';

const POINTER_BYTES = 8;
const STRING_HEADER_BYTES = 16;

/** A row group that has been decoded, for as long as some playback is part of the way through it. */
export interface Decoded {
  batch: WeakRef<Batch<TableName>>;
  bytes: number;
  known: [earliest: number, latest: number];
}

function bytesOf(batch: Batch<TableName>): number {
  let bytes = 0;
  for (const column of Object.values(batch)) {
    if (ArrayBuffer.isView(column)) bytes += column.byteLength;
    if (!Array.isArray(column)) continue;
    bytes += column.length * POINTER_BYTES;
    for (const text of new Set<string | null>(column)) bytes += STRING_HEADER_BYTES + (text?.length ?? 0);
  }
  return bytes;
}

/** An incident whose playbacks decode each row group once between them. */
export class SharedIncident {
  /** Only for playbacks, which all read the same columns and change none of them. */
  readonly forPlayback: Incident;
  readonly rows: number;
  private readonly decoded = new Map<TablePart, Decoded>();

  constructor(readonly incident: Incident) {
    const parts = incident.parts.map((part): TablePart => ({ ...part, read: (columns) => this.read(part, columns) }));
    this.forPlayback = { ...incident, parts };
    this.rows = parts.reduce((sum, { length }) => sum + length, 0);
  }

  private async read(part: TablePart, columns?: readonly string[]): Promise<Batch<TableName>> {
    const earlier = this.decoded.get(part);
    const batch = earlier?.batch.deref() ?? (await part.read(columns));
    if (earlier) earlier.batch = new WeakRef(batch);
    else this.decoded.set(part, { batch: new WeakRef(batch), bytes: bytesOf(batch), known: knownRange(part) });
    return batch;
  }

  /** What a playback at this cursor keeps in memory. */
  heldAt(cursor: number): Decoded[] {
    return [...this.decoded.values()].filter(({ known: [earliest, latest] }) => earliest <= cursor && cursor < latest);
  }

  /** The stretch of the incident that has this many rows, on average. */
  timeFor(rows: number): number {
    const { start, end } = this.incident.manifest;
    return ((end - start) * rows) / Math.max(1, this.rows);
  }
}
