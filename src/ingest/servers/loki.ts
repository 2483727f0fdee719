/** Pulls log lines from Loki. */
import { decodeLokiStreams } from '../formats/loki.js';
import { listOf, objectOf, objectsOf } from '../json.js';
import { SERVICE_LABELS } from '../services.js';
import { ServerError } from './client.js';
import { describePeriod, type Pull, wholeOf } from './pull.js';
import type { TelemetryServer } from './settings.js';

const nanoseconds = (ms: number): bigint => BigInt(ms) * 1_000_000n;

/** Every stream that has the first label that can name a service. Loki takes no query for simply everything. */
async function defaultQuery({ client, periods }: Pull): Promise<string> {
  const [start, end] = wholeOf(periods).map((time) => String(nanoseconds(time)));
  const labels = listOf((await client.ask('/loki/api/v1/labels', { query: { start, end } })).data);
  const label = SERVICE_LABELS.find((name) => labels.includes(name));
  if (!label) throw new ServerError('it has no label that names a service. Set "query"');
  return `{${label}=~".+"}`;
}

/** Each page starts at the last one's final instant, which may have more lines, and drops those already taken. */
export async function pullLoki(source: Extract<TelemetryServer, { type: 'loki' }>, pull: Pull): Promise<void> {
  const { client, feed, documents, missing } = pull;
  const query = source.query ?? (await defaultQuery(pull));
  let rows = 0;
  for (const [from, to] of pull.periods) {
    let start = nanoseconds(from);
    let taken = new Set<string>();
    for (;;) {
      if (rows >= source.maxRows) {
        missing(`lines of ${describePeriod([Number(start / 1_000_000n), to])}, past maxRows`);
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
      if (last <= start) missing('perhaps lines of one instant that has more than pageSize');
      taken = new Set(entries.filter(({ time }) => time === last).map(keyOf));
      start = last > start ? last : start + 1n;
    }
  }
}
