/** Pulls traces from Jaeger's query service. */
import { decodeJaegerTrace } from '../formats/jaeger.js';
import { listOf, objectsOf } from '../json.js';
import { quoted } from '../quoted.js';
import { ServerError } from './client.js';
import type { Period, Pull } from './pull.js';
import type { TelemetryServer } from './settings.js';

const JAEGER_ITSELF = /^jaeger(?:-query|-all-in-one|-collector)?$/;

/**
 * Jaeger has no paging: it gives up to a number of traces and says nothing of the rest. So a period that comes back
 * full is asked for again in halves. Periods are taken in turn across the services, which spreads what there is room
 * for over all of them and over the whole window.
 */
export async function pullJaeger(source: Extract<TelemetryServer, { type: 'jaeger' }>, pull: Pull): Promise<void> {
  const { client, feed, missing } = pull;
  const services =
    source.services ??
    listOf((await client.ask('/api/services')).data)
      .map(String)
      .filter((name) => !JAEGER_ITSELF.test(name));
  const waiting = pull.periods.flatMap((period) => services.map((service): [string, Period] => [service, period]));
  const seen = new Set<unknown>();
  let rows = 0;
  for (const [service, [from, to]] of waiting) {
    if (rows >= source.maxRows)
      return missing('traces past maxRows. Those stored are a sample, so their rates are too low');
    try {
      const query = { service, start: from * 1000, end: to * 1000 - 1, limit: source.pageSize };
      const { data, errors } = await client.ask('/api/traces', { query });
      for (const { msg } of objectsOf(errors)) missing(`some traces of ${service}: ${quoted(String(msg), 200)}`);
      const traces = objectsOf(data);
      for (const trace of traces.filter(({ traceID }) => !seen.has(traceID))) {
        seen.add(trace.traceID);
        rows += listOf(trace.spans).length;
        decodeJaegerTrace(trace, feed);
      }
      await feed.sink.flush();
      if (traces.length < source.pageSize) continue;
      const middle = Math.floor((from + to) / 2);
      if (middle > from) waiting.push([service, [from, middle]], [service, [middle, to]]);
      else missing(`perhaps traces of ${service}, where one millisecond has more than pageSize`);
    } catch (error) {
      if (!(error instanceof ServerError && error.isAboutQuery)) throw error;
      missing(`traces of ${service}: ${error.message}`);
    }
  }
}
