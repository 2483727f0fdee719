/** Collects one test's spans and logs in two passes: first the traces that mention its id, then their rows. */

import { redact } from '../../common/redact.js';
import { isErrorLine } from '../../engine/logs/error-line.js';
import { readTable } from '../../incident/table-reader.js';
import { withTraceFields } from './log-file.js';
import { type TestFailure, type TestLog, type TestSpan, testFailures } from './test-failures.js';

export interface TestRun {
  traces: number;
  services: number;
  failures: TestFailure[];
  /** True if the id is on so many rows that some were left out. */
  partial: boolean;
}

const MAX_ROWS = 20_000;

/** Matches the id as a whole value, also percent-encoded as baggage has it: `test-1` is not in `test-12`. */
function mentionOf(id: string): (text: string | null | undefined) => boolean {
  const spellings = [...new Set([id, encodeURIComponent(id), JSON.stringify(id).slice(1, -1)])];
  const escaped = spellings.map((text) => text.replace(/[^\w]/g, '\\$&'));
  const pattern = new RegExp(`(?<![\\w.-])(?:${escaped.join('|')})(?![\\w-]|\\.\\w)`);
  return (text) => typeof text === 'string' && pattern.test(text);
}

/** What failed in the traces that carry a test's id. Null if nothing in the incident does. */
export async function findTestRun(dir: string, id: string): Promise<TestRun | null> {
  const mentions = mentionOf(id);
  // A `traceparent` header holds a trace id.
  const traceId = (/^00-([\da-f]{32})-/i.exec(id)?.[1] ?? id).toLowerCase();
  const traces = new Set<string>();
  let isMentioned = false;
  const columns = ['trace_id', 'attributes', 'message'];
  for (const batches of [readTable(dir, 'spans', { columns }), readTable(dir, 'logs', { columns })]) {
    for await (const batch of batches) {
      const messages = 'message' in batch ? batch.message : undefined;
      for (let row = 0; row < batch.length && traces.size < MAX_ROWS; row++) {
        const trace = batch.trace_id?.[row];
        const isItsId = trace?.length === traceId.length && trace.toLowerCase() === traceId;
        if (!(isItsId || mentions(batch.attributes?.[row]) || mentions(messages?.[row]))) continue;
        isMentioned = true;
        if (trace) traces.add(trace);
      }
    }
  }
  if (!isMentioned) return null;
  const spans: TestSpan[] = [];
  for await (const batch of traces.size > 0 ? readTable(dir, 'spans') : []) {
    for (const [row, trace_id] of batch.trace_id.entries()) {
      if (!traces.has(trace_id) || spans.length >= MAX_ROWS) continue;
      const [service, span_id, operation] = [batch.service[row], batch.span_id[row], batch.operation[row]];
      const [parent_id, error] = [batch.parent_id?.[row], batch.error?.[row] === 1];
      spans.push({ service, trace_id, span_id, operation, parent_id, error });
    }
  }
  const logs: TestLog[] = [];
  for await (const batch of readTable(dir, 'logs')) {
    for (const [row, message] of batch.message.entries()) {
      const [trace_id, attributes] = [batch.trace_id?.[row], batch.attributes?.[row]];
      const belongs = trace_id ? traces.has(trace_id) : mentions(attributes) || mentions(message);
      if (!belongs || logs.length >= MAX_ROWS) continue;
      logs.push({
        service: batch.service[row],
        trace_id,
        span_id: batch.span_id?.[row],
        message: redact(withTraceFields(message, attributes)),
        isError: isErrorLine(message, batch.level?.[row] ?? null),
      });
    }
  }
  if (spans.length + logs.length === 0) return null;
  return {
    traces: traces.size,
    services: new Set([...spans, ...logs].map(({ service }) => service)).size,
    failures: testFailures(spans, logs),
    partial: Math.max(spans.length, logs.length) >= MAX_ROWS,
  };
}
