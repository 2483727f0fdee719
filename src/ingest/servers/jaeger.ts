/** Pulls traces from Jaeger's query service: by `/api/v3`, or by its UI's own API where a server is too old for that. */
import type { Feed } from '../feed.js';
import { decodeJaegerTrace } from '../formats/jaeger.js';
import { decodeOtlp } from '../formats/otlp.js';
import { type Json, listOf, objectOf, objectsOf } from '../json.js';
import { quoted } from '../quoted.js';
import { type Client, ServerError } from './client.js';
import { PAST_MAX_ROWS, type Period, type Pull } from './pull.js';
import type { TelemetryServer } from './settings.js';

const JAEGER_ITSELF = /^jaeger(?:-query|-all-in-one|-collector)?$/;

interface Found {
  traceIds: Set<unknown>;
  errors: unknown[];
  /** Decodes the traces that are not among those `seen`, and counts their spans. */
  decode(seen: ReadonlySet<unknown>, feed: Feed): number;
}

type Search = (client: Client, service: string, period: Period, limit: number) => Promise<Found>;

const searchOld: Search = async (client, service, [from, to], limit) => {
  const query = { service, start: from * 1000, end: to * 1000 - 1, limit };
  const { data, errors } = await client.ask('/api/traces', { query });
  return {
    traceIds: new Set(objectsOf(data).map(({ traceID }) => traceID)),
    errors: objectsOf(errors).map(({ msg }) => msg),
    decode(seen, feed) {
      const traces = objectsOf(data).filter(({ traceID }) => !seen.has(traceID));
      for (const trace of traces) decodeJaegerTrace(trace, feed);
      return traces.reduce((sum, { spans }) => sum + listOf(spans).length, 0);
    },
  };
};

const searchV3: Search = async (client, service, [from, to], limit) => {
  const [min, max] = [new Date(from).toISOString(), new Date(to - 1).toISOString().replace('Z', '999Z')];
  // The parameters have been renamed twice, and each version ignores the names that it does not know.
  const query = {
    ...{ 'query.service_name': service, 'query.start_time_min': min, 'query.start_time_max': max },
    ...{ 'query.serviceName': service, 'query.startTimeMin': min, 'query.startTimeMax': max },
    ...{ 'query.num_traces': limit, 'query.search_depth': limit, 'query.searchDepth': limit },
  };
  const parts = await client.askForStream('/api/v3/traces', { query }).catch((error): Json[] => {
    if (error instanceof ServerError && error.status === 404 && /traces? (?:not )?found/i.test(error.message))
      return [];
    throw error;
  });
  const resourceSpans = parts.flatMap(({ result }) => objectsOf(objectOf(result).resourceSpans));
  const scopes = resourceSpans.flatMap((entry) => objectsOf(entry.scopeSpans ?? entry.instrumentationLibrarySpans));
  return {
    traceIds: new Set(scopes.flatMap(({ spans }) => objectsOf(spans).map(({ traceId }) => traceId))),
    errors: parts.flatMap(({ error }) => (error ? [objectOf(error).message] : [])),
    decode(seen, feed) {
      for (const scope of scopes) scope.spans = objectsOf(scope.spans).filter(({ traceId }) => !seen.has(traceId));
      decodeOtlp({ resourceSpans }, feed);
      return scopes.reduce((sum, { spans }) => sum + listOf(spans).length, 0);
    },
  };
};

/** The services that a Jaeger has, and the search that it understands. */
export async function surveyJaeger(client: Client): Promise<{ services: string[]; search: Search }> {
  try {
    const answer = await client.ask('/api/v3/services');
    if (!('data' in answer)) return { services: listOf(answer.services).map(String), search: searchV3 };
  } catch (error) {
    // A proxy in front may let only the old paths through, so any refusal is worth the second try.
    if (!(error instanceof ServerError && error.status)) throw error;
  }
  return { services: listOf((await client.ask('/api/services')).data).map(String), search: searchOld };
}

/**
 * Jaeger has no paging: it gives up to a number of traces and says nothing of the rest. So a period that comes back
 * full is asked for again in halves. Periods are taken in turn across the services, which spreads what there is room
 * for over all of them and over the whole window.
 */
export async function pullJaeger(source: Extract<TelemetryServer, { type: 'jaeger' }>, pull: Pull): Promise<void> {
  const { client, feed, missing } = pull;
  const { services: all, search } = await surveyJaeger(client);
  const services = source.services ?? all.filter((name) => !JAEGER_ITSELF.test(name));
  const waiting = pull.periods.flatMap((period) => services.map((service): [string, Period] => [service, period]));
  const seen = new Set<unknown>();
  let rows = 0;
  for (const [service, [from, to]] of waiting) {
    if (rows >= source.maxRows) return missing('some traces', `${PAST_MAX_ROWS}, so rates of requests are too low`);
    try {
      const { traceIds, errors, decode } = await search(client, service, [from, to], source.pageSize);
      for (const error of errors) missing(`some traces of ${service}`, `it said ${quoted(String(error), 200)}`);
      rows += decode(seen, feed);
      for (const id of traceIds) seen.add(id);
      await feed.sink.flush();
      if (traceIds.size < source.pageSize) continue;
      const middle = Math.floor((from + to) / 2);
      if (middle > from) waiting.push([service, [from, middle]], [service, [middle, to]]);
      else missing(`some traces of ${service}`, 'one millisecond has more than pageSize');
    } catch (error) {
      if (!(error instanceof ServerError && error.isAboutQuery)) throw error;
      missing(`traces of ${service}`, error.message);
    }
  }
}
