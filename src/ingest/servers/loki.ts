/** Pulls log lines from Loki. */
import { decodeLokiStreams } from '../formats/loki.js';
import { listOf, objectOf, objectsOf } from '../json.js';
import { POD_LABELS, SERVICE_LABELS } from '../services.js';
import { ServerError } from './client.js';
import { describePeriod, PAST_MAX_ROWS, type Pull, wholeOf } from './pull.js';
import type { TelemetryServer } from './settings.js';

const nanoseconds = (ms: number): bigint => BigInt(ms) * 1_000_000n;

/**
 * Loki takes no query for simply everything. So there is one for each label that can name a service, which leaves out
 * the streams that those before it have taken.
 */
async function defaultQueries({ client, periods }: Pull): Promise<string[]> {
  const [start, end] = wholeOf(periods).map((time) => String(nanoseconds(time)));
  const labels = listOf((await client.ask('/loki/api/v1/labels', { query: { start, end } })).data);
  const naming = [...SERVICE_LABELS, ...POD_LABELS].filter((name) => labels.includes(name));
  if (naming.length === 0) throw new ServerError('it has no label that names a service. Set "query"');
  return naming.map(
    (label, index) => `{${[`${label}=~".+"`, ...naming.slice(0, index).map((taken) => `${taken}=""`)].join(', ')}}`,
  );
}

/** Each page starts at the last one's final instant, which may have more lines, and drops those already taken. */
export async function pullLoki(source: Extract<TelemetryServer, { type: 'loki' }>, pull: Pull): Promise<void> {
  const { client, feed, documents, missing } = pull;
  const queries = source.query === undefined ? await defaultQueries(pull) : [source.query];
  let rows = 0;
  for (const [query, [from, to]] of pull.periods.flatMap((period) =>
    queries.map((query) => [query, period] as const),
  )) {
    let start = nanoseconds(from);
    let taken = new Set<string>();
    for (;;) {
      if (rows >= source.maxRows) {
        missing(`lines of ${describePeriod([Number(start / 1_000_000n), to])}`, PAST_MAX_ROWS);
        break;
      }
      const page = {
        query,
        start: String(start),
        end: String(nanoseconds(to)),
        limit: source.pageSize,
        direction: 'forward',
      };
      const data = objectOf((await client.ask('/loki/api/v1/query_range', { query: page })).data);
      if (data.resultType !== 'streams') throw new ServerError('"query" must select log lines, not compute a metric');
      const entries = objectsOf(data.result)
        .flatMap(({ stream, values }) =>
          listOf(values)
            .map(listOf)
            .map((value) => ({ stream, value, time: BigInt(String(value[0])) })),
        )
        .sort((a, b) => Number(a.time - b.time));
      const keyOf = ({ stream, value }: (typeof entries)[number]): string => JSON.stringify([stream, value]);
      const fresh = entries.filter((entry) => entry.time > start || !taken.has(keyOf(entry)));
      decodeLokiStreams(
        fresh.map(({ stream, value }) => ({ stream, values: [value] })),
        documents.logs,
      );
      await feed.sink.flush();
      rows += fresh.length;
      if (entries.length < source.pageSize) break;
      const last = entries[entries.length - 1].time;
      if (last <= start) missing('some lines', 'one instant has more than pageSize');
      taken = new Set(entries.filter(({ time }) => time === last).map(keyOf));
      start = last > start ? last : start + 1n;
    }
  }
}
