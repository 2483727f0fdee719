/** Pulls metrics from Prometheus, in pages that stay within its limits. */
import { formatList } from '../../common/format.js';
import { splitResource } from '../attributes.js';
import { addSamples } from '../formats/prometheus-json.js';
import { describeSeries } from '../formats/prometheus-series.js';
import { type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { quoted } from '../quoted.js';
import { type Call, ServerError } from './client.js';
import { type Catalogue, nativeHistogramsQuery, type Query, queriesFor } from './default-queries.js';
import { chooseMetrics, legacyName } from './metric-choice.js';
import { PAST_MAX_ROWS, type Period, type Pull, wholeOf } from './pull.js';
import type { TelemetryServer } from './settings.js';

/** Prometheus refuses more than 11,000 points a series. */
const POINTS_PER_PAGE = 10_000;
const MAX_HALVINGS = 6;
/** How many moments of the window are searched for native histograms. */
const NATIVE_PROBES = 8;

type Settings = Extract<TelemetryServer, { type: 'prometheus' }>;

interface Defaults {
  queries: Query[];
  /** The resource of each job and instance, which OpenTelemetry's exporters put in `target_info` and nowhere else. */
  resources: Map<string, Json>;
}

const targetOf = (labels: Json): string =>
  `${labels.exported_job ?? labels.job}\0${labels.exported_instance ?? labels.instance}`;

async function defaultsOf(source: Settings, { client, feed, periods, missing }: Pull): Promise<Defaults> {
  const [start, end] = wholeOf(periods).map((time) => time / 1000);
  const range = { start, end, ...(source.match && { 'match[]': `{${source.match}}` }) };
  const available = listOf((await client.ask('/api/v1/label/__name__/values', { query: range })).data).map(String);
  /** Servers that only resemble Prometheus may lack these, and the queries work without them. */
  const optional = (path: string, call?: Call): Promise<unknown> =>
    client.ask(path, call).then(
      ({ data }) => data,
      (error) => (error instanceof ServerError && error.status ? undefined : Promise.reject(error)),
    );
  const types = Object.entries(objectOf(await optional('/api/v1/metadata')));
  const labels = listOf(await optional('/api/v1/labels', { query: range })).map(String);
  const targets = available.includes('target_info')
    ? objectsOf(await optional('/api/v1/series', { query: { start, end, 'match[]': 'target_info' } }))
    : [];
  const { taken, lost, passedOver } = chooseMetrics(available);
  const query = nativeHistogramsQuery(taken.filter((name) => !/_(?:total|bucket|count|info)$/.test(name)));
  const form = { query, start, end, step: (end - start) / NATIVE_PROBES };
  const probed = objectsOf(objectOf(await optional('/api/v1/query_range', { form })).result);
  const catalogue: Catalogue = {
    metrics: new Set(available),
    counters: new Set(types.filter(([, about]) => objectsOf(about)[0]?.type === 'counter').map(([name]) => name)),
    nativeHistograms: new Set(
      probed.filter(({ histograms }) => histograms).map(({ metric }) => String(objectOf(metric).__name__)),
    ),
    dottedLabels: labels.filter((label) => legacyName(label) !== label),
    match: source.match,
    stepMs: source.step,
  };
  const advice = 'Narrow "match", or add them to "queries"';
  if (lost.length > 0) missing(formatList(lost), `they are past the default queries' limit. ${advice}`);
  if (passedOver.length > 0)
    feed.sink.note(
      `Past the default queries' limit, and less likely to show harm: ${formatList(passedOver)}. ${advice}.`,
    );
  return {
    queries: taken.flatMap((name) => queriesFor(name, catalogue)),
    resources: new Map(targets.map((target) => [targetOf(target), splitResource(target).resource])),
  };
}

export async function pullPrometheus(source: Settings, pull: Pull): Promise<void> {
  const { client, feed, missing } = pull;
  const { step } = source;
  const own: Query[] = Object.entries(source.queries).map(([name, query]) => ({ name, ...query }));
  const defaults = source.defaults ? await defaultsOf(source, pull) : undefined;
  const queries = [...own, ...(defaults?.queries ?? []).filter(({ name }) => !Object.hasOwn(source.queries, name))];
  let rows = 0;

  function store(query: Query, series: Json): void {
    const labels = objectOf(series.metric);
    // A result that still has its name is raw, so a counter among those is turned into a rate here.
    const described = own.includes(query)
      ? describeSeries(labels, feed)
      : describeSeries({ ...labels, __name__: query.name }, feed, false);
    const resource = defaults?.resources.get(targetOf(labels));
    if (resource) described.resource = splitResource(resource, described.resource).resource;
    const name = textOf(labels.__name__)?.endsWith('_bucket') ? `${query.name}_bucket` : query.name;
    addSamples(series, { ...described, name, unit: query.unit ?? described.unit }, feed);
    rows += listOf(series.values ?? series.histograms).length;
  }

  /** `first` and `last` count steps since 1970, so pages neither overlap nor leave a hole. */
  async function page(query: Query, [first, last]: Period, halvings = 0): Promise<void> {
    const form = { query: query.query, start: (first * step) / 1000, end: (last * step) / 1000, step: step / 1000 };
    try {
      const { data, warnings } = await client.ask('/api/v1/query_range', { form });
      for (const warning of listOf(warnings).map(String)) {
        // These remark on the query. Others say that part of the store did not answer.
        if (!warning.startsWith('PromQL ')) missing(`some of ${query.name}`, `it warned ${quoted(warning, 200)}`);
      }
      for (const series of objectsOf(objectOf(data).result)) store(query, series);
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
  for (const [index, query] of queries.entries()) {
    if (rows >= source.maxRows) return missing(formatList(queries.slice(index).map(({ name }) => name)), PAST_MAX_ROWS);
    const before = rows;
    try {
      for (let first = Math.ceil(from / step); first <= last; first += POINTS_PER_PAGE) {
        await page(query, [first, Math.min(last, first + POINTS_PER_PAGE - 1)]);
      }
      if (rows === before && own.includes(query)) missing(query.name, 'the query has no result', true);
    } catch (error) {
      if (!(error instanceof ServerError && error.isAboutQuery)) throw error;
      missing(query.name, error.message);
    }
  }
}
