import { type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { levelOf } from '../logs/event.js';
import type { LogReader } from '../logs/reader.js';
import { splitLabels } from '../services.js';
import { fromNanoseconds } from '../time.js';

/** The streams of a query's result or of a push request. */
export function decodeLokiStreams(streams: unknown, logs: LogReader): void {
  for (const { stream, values } of objectsOf(streams)) {
    const { level, detected_level: detected, trace_id: traceId, span_id: spanId, ...labels } = objectOf(stream);
    const { origin, rest } = splitLabels(labels);
    const shared = Object.keys(rest).length > 0 ? rest : undefined;
    const entries = listOf(values)
      .map(listOf)
      .map(([time, line, metadata]) => ({
        time: fromNanoseconds(time) || Number.NaN,
        line,
        metadata,
      }));
    // Loki answers newest first by default, which would turn stack traces upside down.
    if (entries.length > 1 && entries[0].time > entries[entries.length - 1].time) entries.reverse();
    for (const { time, line, metadata } of entries) {
      const extra: Json = objectOf(objectOf(metadata).structuredMetadata ?? metadata);
      logs.wrapped({
        service: origin.service,
        guess: origin.guess,
        instance: origin.instance,
        time,
        message: textOf(line) ?? '',
        level: levelOf(level ?? detected ?? extra.detected_level),
        traceId: textOf(traceId ?? extra.trace_id),
        spanId: textOf(spanId ?? extra.span_id),
        attributes: metadata === undefined ? shared : { ...rest, ...extra },
      });
    }
  }
}
