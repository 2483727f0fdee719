/** Pulls traces from Grafana Tempo, whose search gives only ids: each trace then takes a request of its own. */
import { counted } from '../../common/format.js';
import { decodeOtlp } from '../formats/otlp.js';
import { type Json, objectsOf } from '../json.js';
import { ServerError } from './client.js';
import { PAST_MAX_ROWS, type Period, type Pull, wholeOf } from './pull.js';
import type { TelemetryServer } from './settings.js';

const REQUESTS_AT_ONCE = 8;
const ID_DIGITS = 32;

type Settings = Extract<TelemetryServer, { type: 'tempo' }>;

/** A search has no paging, and counts whole seconds. One that comes back full is asked for again in halves. */
async function findTraces(source: Settings, { client, periods, missing }: Pull): Promise<string[]> {
  const [from, to] = wholeOf(periods);
  const waiting: Period[] = [[Math.floor(from / 1000), Math.ceil(to / 1000)]];
  const ids = new Set<string>();
  for (const [start, end] of waiting) {
    if (ids.size >= source.maxRows) break;
    const query = { q: source.query, start, end, limit: source.pageSize, spss: 1 };
    const traces = objectsOf((await client.ask('/api/search', { query })).traces);
    // An id goes into a path, so only what is one is taken.
    for (const { traceID } of traces) if (/^[\da-f]{1,32}$/i.test(String(traceID))) ids.add(String(traceID));
    if (traces.length < source.pageSize) continue;
    const middle = Math.floor((start + end) / 2);
    if (middle > start) waiting.push([start, middle], [middle, end]);
    else missing('some traces', 'one second has more than pageSize');
  }
  return [...ids];
}

export async function pullTempo(source: Settings, pull: Pull): Promise<void> {
  const { client, feed, missing } = pull;
  // The end of an id is random, so whatever fits in `maxRows` is an even sample of the whole window.
  const tailOf = (id: string): number => Number.parseInt(id.padStart(ID_DIGITS, '0').slice(-8), 16);
  const ids = (await findTraces(source, pull)).sort((a, b) => tailOf(a) - tailOf(b));
  const failures = new Map<string, number>();
  const fetchTrace = (id: string): Promise<Json> =>
    client.ask(`/api/traces/${id}`).catch((error) => {
      if (!(error instanceof ServerError && (error.isAboutQuery || error.status === 404))) throw error;
      const why = `it answered HTTP ${error.status}`;
      failures.set(why, (failures.get(why) ?? 0) + 1);
      return {};
    });
  let next = 0;
  for (; next < ids.length && pull.taken() < source.maxRows; next += REQUESTS_AT_ONCE) {
    const traces = await Promise.all(ids.slice(next, next + REQUESTS_AT_ONCE).map(fetchTrace));
    for (const trace of traces) decodeOtlp(trace, feed);
    await feed.sink.flush();
  }
  for (const [why, count] of failures) missing(counted(count, 'trace'), why);
  if (next < ids.length)
    missing(`${ids.length - next} of ${ids.length} traces`, `${PAST_MAX_ROWS}, so rates of requests are too low`);
}
