/** Loki's streams of log lines. */
import { type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { levelOf } from '../logs/event.js';
import type { LogReader } from '../logs/reader.js';
import { splitLabels } from '../services.js';
import { fromNanoseconds } from '../time.js';

const NO_METADATA: Json = {};

/** The streams of a query's result or of a push request. */
export function decodeLokiStreams(streams: unknown, logs: LogReader): void {
  for (const { stream, values } of objectsOf(streams)) {
    const { level, detected_level: detected, trace_id: traceId, span_id: spanId, ...labels } = objectOf(stream);
    const { origin, rest } = splitLabels(labels);
    const shared = Object.keys(rest).length > 0 ? rest : undefined;
    const entries = listOf(values).map(listOf);
    // Loki answers newest first by default, which would turn stack traces upside down.
    if (fromNanoseconds(entries[0]?.[0]) > fromNanoseconds(entries.at(-1)?.[0])) entries.reverse();
    for (const entry of entries) {
      const metadata = entry[2];
      const extra = metadata === undefined ? NO_METADATA : objectOf(objectOf(metadata).structuredMetadata ?? metadata);
      logs.wrapped({
        service: origin.service,
        guess: origin.guess,
        instance: origin.instance,
        resource: origin.resource,
        version: textOf(origin.resource?.['service.version']),
        time: fromNanoseconds(entry[0]) || Number.NaN,
        message: textOf(entry[1]) ?? '',
        level: levelOf(level ?? detected ?? extra.detected_level),
        traceId: textOf(traceId ?? extra.trace_id),
        spanId: textOf(spanId ?? extra.span_id),
        attributes: metadata === undefined ? shared : { ...rest, ...extra },
      });
    }
  }
}
