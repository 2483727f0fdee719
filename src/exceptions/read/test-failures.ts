/**
 * Orders the services that failed under one test, so that the one that broke it comes before those that passed it on.
 */
import type { Row } from '../../engine/tables.js';
import { exceptionIn } from '../find.js';

export type TestSpan = Pick<Row<'spans'>, 'service' | 'trace_id' | 'span_id' | 'parent_id' | 'operation' | 'error'>;
export type TestLog = Pick<Row<'logs'>, 'service' | 'trace_id' | 'span_id' | 'message'> & { isError: boolean };

/** A service in which something failed while it worked for a test. */
export interface TestFailure {
  service: string;
  /** How many calls between services lie above the failure, or null if no span says. */
  depth: number | null;
  /** The services from the test's entry down to this one. */
  path: string[];
  operation: string | null;
  /** An exception or an error line. */
  detail: string | null;
  traceId: string | null;
  /** True if every failure here has another service's failure below it. */
  passedOn: boolean;
}

const LONGEST_DETAIL = 300;

const keyOf = (traceId: string | null | undefined, spanId: string | null | undefined): string => `${traceId} ${spanId}`;

/** The services that failed in a test's traces, deepest first. */
export function testFailures(spans: readonly TestSpan[], logs: readonly TestLog[]): TestFailure[] {
  const byKey = new Map(spans.map((span) => [keyOf(span.trace_id, span.span_id), span]));
  const firstOfService = new Map(spans.toReversed().map((span) => [keyOf(span.trace_id, span.service), span]));
  /** A span and its ancestors, nearest first. The set ends a cycle of parents. */
  const lineOf = (span: TestSpan | undefined): TestSpan[] => {
    const line = new Set<TestSpan>();
    for (let next = span; next && !line.has(next); next = byKey.get(keyOf(next.trace_id, next.parent_id)))
      line.add(next);
    return [...line];
  };
  const signs = [
    ...logs.flatMap((log) => {
      const exception = exceptionIn(log.message);
      if (!exception && !log.isError) return [];
      const detail = exception ? `${exception.type}: ${exception.message}` : log.message.split('\n', 1)[0];
      const span = byKey.get(keyOf(log.trace_id, log.span_id)) ?? firstOfService.get(keyOf(log.trace_id, log.service));
      return [{ ...log, line: lineOf(span), detail: detail.slice(0, LONGEST_DETAIL), weight: exception ? 2 : 1 }];
    }),
    ...spans.filter(({ error }) => error).map((span) => ({ ...span, line: lineOf(span), detail: null, weight: 0 })),
  ];
  const aboveAnother = new Set(signs.flatMap(({ service, line }) => line.filter((span) => span.service !== service)));
  const failures = new Map<string, TestFailure>();
  for (const { service, line, detail, trace_id } of signs.sort((a, b) => b.weight - a.weight)) {
    const path = line
      .map((span) => span.service)
      .filter((name, at, names) => name !== names[at + 1])
      .reverse();
    const failure: TestFailure = {
      service,
      depth: line.length === 0 ? null : path.length - 1,
      path,
      operation: line[0]?.operation ?? null,
      detail,
      traceId: trace_id ?? null,
      passedOn: aboveAnother.has(line[0]),
    };
    const known = failures.get(service) ?? failure;
    const deepest = (failure.depth ?? -1) > (known.depth ?? -1) ? failure : known;
    failures.set(service, { ...deepest, detail: known.detail, passedOn: known.passedOn && failure.passedOn });
  }
  return [...failures.values()].sort((a, b) => (b.depth ?? -1) - (a.depth ?? -1) || (a.service < b.service ? -1 : 1));
}
