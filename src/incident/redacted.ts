/**
 * An incident as if faultline had imported it, for all that is shown in Slack. One that the operator wrote may hold
 * secrets. They are masked as they are read, since a chart cuts text short and a query can take it apart.
 */
import { memoized } from '../common/memoized.js';
import { redact, redactAttributes } from '../common/redact.js';
import { dictionaryOf, textAt } from '../engine/columns/dictionary.js';
import type { Vector } from '../engine/columns/vector.js';
import type { Batch, TableName } from '../engine/tables.js';
import type { Incident } from './incident.js';
import type { TablePart } from './table-reader.js';

/** Ids are most of a table's distinct texts, and hold nothing. */
const isId = (column: string): boolean => column.endsWith('_id');

function maskFor(column: string): (text: string | null) => string | null {
  return (text) => text && (column === 'attributes' ? redactAttributes(text) : redact(text));
}

function redactedVector(column: string, vector: Vector): Vector {
  if (vector instanceof Float64Array || isId(column)) return vector;
  const { codes, dictionary } = vector;
  const texts = Array.from({ length: dictionary.length }, (_, code) => textAt(dictionary, code));
  const masked = texts.map(maskFor(column));
  return masked.every((text, code) => text === texts[code]) ? vector : { codes, dictionary: dictionaryOf(masked) };
}

function redactedPart(part: TablePart): TablePart {
  return {
    ...part,
    async read(columns) {
      const entries = Object.entries(await part.read(columns)).map(([column, values]) => [
        column,
        Array.isArray(values) && !isId(column) ? values.map(memoized(maskFor(column))) : values,
      ]);
      return Object.fromEntries(entries) as Batch<TableName>;
    },
    async stored(column) {
      const read = await part.stored(column);
      return (memory) => redactedVector(column, read(memory));
    },
  };
}

export function redactedIncident(incident: Incident): Incident {
  return {
    ...incident,
    parts: incident.parts.map(redactedPart),
    baselineParts: incident.baselineParts.map(redactedPart),
  };
}
