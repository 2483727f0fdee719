/** Pulls metrics from Prometheus, in pages that stay within its limits. */
import { formatList } from '../../common/format.js';
import { addSamples } from '../formats/prometheus-json.js';
import { describeSeries } from '../formats/prometheus-series.js';
import { listOf, objectOf, objectsOf, textOf } from '../json.js';
import { quoted } from '../quoted.js';
import { ServerError } from './client.js';
import { defaultQueries, type Query } from './default-queries.js';
import { type Period, type Pull, wholeOf } from './pull.js';
import type { TelemetryServer } from './settings.js';

/** Prometheus refuses more than 11,000 points a series. */
const POINTS_PER_PAGE = 10_000;
const MAX_HALVINGS = 6;

type Settings = Extract<TelemetryServer, { type: 'prometheus' }>;

async function queriesOf(source: Settings, { client, periods, missing }: Pull): Promise<Query[]> {
  const own = Object.entries(source.queries).map(([name, query]) => ({ name, ...query }));
  if (!source.defaults) return own;
  const [from, to] = wholeOf(periods);
  const query = { start: from / 1000, end: to / 1000, ...(source.match && { 'match[]': `{${source.match}}` }) };
  const { data } = await client.ask('/api/v1/label/__name__/values', { query });
  const { queries, leftOut } = defaultQueries(listOf(data).map(String), source.match);
  if (leftOut.length > 0)
    missing(`${formatList(leftOut)}, past the default queries' limit. Narrow "match", or add them to "queries"`);
  return [...own, ...queries.filter(({ name }) => !Object.hasOwn(source.queries, name))];
}

export async function pullPrometheus(source: Settings, pull: Pull): Promise<void> {
  const { client, feed, missing } = pull;
  const { step } = source;
  let rows = 0;

  /** `first` and `last` count steps since 1970, so pages neither overlap nor leave a hole. */
  async function page(query: Query, [first, last]: Period, halvings = 0): Promise<void> {
    const form = { query: query.query, start: (first * step) / 1000, end: (last * step) / 1000, step: step / 1000 };
    try {
      const { data, warnings } = await client.ask('/api/v1/query_range', { form });
      for (const warning of listOf(warnings)) missing(`perhaps some of ${query.name}: ${quoted(String(warning), 200)}`);
      for (const series of objectsOf(objectOf(data).result)) {
        const labels = objectOf(series.metric);
        // A result that still has its name is raw, so a counter among those is turned into a rate here.
        const described = describeSeries(labels, feed);
        const name = textOf(labels.__name__)?.endsWith('_bucket') ? `${query.name}_bucket` : query.name;
        addSamples(series, { ...described, name, unit: query.unit ?? described.unit }, feed);
        rows += listOf(series.values).length;
      }
      await feed.sink.flush();
    } catch (error) {
      const tooMuch =
        error instanceof ServerError && /too many samples|points per|exceeded maximum resolution/.test(error.message);
      if (!tooMuch || first === last || halvings === MAX_HALVINGS) throw error;
      const middle = Math.floor((first + last) / 2);
      await page(query, [first, middle], halvings + 1);
      await page(query, [middle + 1, last], halvings + 1);
    }
  }

  const [from, to] = wholeOf(pull.periods);
  const last = Math.floor(to / step);
  const queries = await queriesOf(source, pull);
  for (const [index, query] of queries.entries()) {
    if (rows >= source.maxRows)
      return missing(`${formatList(queries.slice(index).map(({ name }) => name))}, past maxRows`);
    const before = rows;
    try {
      for (let first = Math.ceil(from / step); first <= last; first += POINTS_PER_PAGE) {
        await page(query, [first, Math.min(last, first + POINTS_PER_PAGE - 1)]);
      }
      if (rows === before && Object.hasOwn(source.queries, query.name))
        missing(`${query.name}: the query has no result`);
    } catch (error) {
      if (!(error instanceof ServerError && error.isAboutQuery)) throw error;
      missing(`${query.name}: ${error.message}`);
    }
  }
}
