import type { TraceSpan } from '../../src/engine/traces/waterfall.js';

/** A span whose service and operation are its id, unless `fields` says otherwise. */
export function span(
  id: string,
  parentId: string | null,
  start: number,
  end: number,
  fields: Partial<TraceSpan> = {},
): TraceSpan {
  return {
    id,
    parentId,
    service: id,
    operation: id,
    kind: null,
    start,
    durationMs: end - start,
    error: false,
    ...fields,
  };
}
