/**
 * What the recording holds already, so that telemetry that goes both to faultline and to a server is not counted
 * twice when the two are joined. Spans need nothing here, since their ids tell.
 */
import { crc32 } from 'node:zlib';
import { remembering } from '../../common/remembering.js';
import type { Row, TableName } from '../../engine/tables.js';
import type { RowSink } from '../sink.js';

export const ALREADY_RECORDED = 'already in the recording';
/** Twelve days, which is longer than any capture. With a checksum above it, a key still fits in a double. */
const SECONDS = 2 ** 20;
const MAX_LINES = 4_000_000;

/** Prometheus stores `http.server.duration` as `http_server_duration_seconds`. */
const stemOf = remembering((name) =>
  name.replace(/\W/g, '_').replace(/_(?:total|seconds|milliseconds|bytes)(?=_|$)/g, ''),
);

function lineKey({ service, message, time }: Row<'logs'>): number {
  return crc32(message, crc32(service)) * SECONDS + (Math.floor(time / 1000) % SECONDS);
}

export class Overlap {
  /** When each metric of each service was recorded. */
  private readonly metrics = new Map<string, { first: number; last: number }>();
  private readonly lines = new Map<number, number>();

  note(table: TableName, row: Row<TableName>): void {
    if (table === 'metrics') {
      const { service, name, time } = row as Row<'metrics'>;
      const key = `${service}\0${stemOf(name)}`;
      const { first = time, last = time } = this.metrics.get(key) ?? {};
      this.metrics.set(key, { first: Math.min(first, time), last: Math.max(last, time) });
    } else if (table === 'logs' && this.lines.size < MAX_LINES) {
      const key = lineKey(row as Row<'logs'>);
      this.lines.set(key, (this.lines.get(key) ?? 0) + 1);
    }
  }

  /** The same sink, but for what was noted. */
  around(sink: RowSink): RowSink {
    return {
      ...sink,
      add: (table, row) =>
        table === 'logs' && this.takeLine(row as Row<'logs'>) ? sink.skip(ALREADY_RECORDED, 1) : sink.add(table, row),
      series: (series) => {
        const { first = 1, last = 0 } = this.metrics.get(`${series.service}\0${stemOf(series.name)}`) ?? {};
        const add = sink.series(series);
        return (time, ...reading) =>
          time >= first && time <= last ? sink.skip(ALREADY_RECORDED, 1) : add(time, ...reading);
      },
    };
  }

  /** Two shippers may stamp one line a moment apart. */
  private takeLine(row: Row<'logs'>): boolean {
    const key = lineKey(row);
    const found = [key, key - 1, key + 1].find((near) => this.lines.get(near));
    if (found !== undefined) this.lines.set(found, (this.lines.get(found) ?? 1) - 1);
    return found !== undefined;
  }
}
