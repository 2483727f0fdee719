/** Writes the PromQL for a Prometheus that was configured with nothing but its address. */
import { RESOURCE_SPELLINGS } from '../../engine/resource.js';
import { names } from '../fields.js';
import { isCounterName, unitOfName } from '../formats/prometheus-series.js';
import { perSecond } from '../rates.js';
import { legacyName, OF_KUBERNETES, REQUESTS } from './metric-choice.js';

export interface Query {
  name: string;
  query: string;
  unit?: string;
}

/** What a server has, and how it is to be asked. */
export interface Catalogue {
  metrics: ReadonlySet<string>;
  /** The metrics that it knows to be counters, which exporters do not always name so. */
  counters: ReadonlySet<string>;
  nativeHistograms: ReadonlySet<string>;
  /** Prometheus 3's label names with dots. Version 2 refuses a query that has one. */
  dottedLabels: readonly string[];
  match: string;
  stepMs: number;
}

// Series are summed over every label but these, which keeps a capture small.
const OF_PLACE = [
  ...names('container pod k8s_pod_name exported_container exported_pod'),
  ...Object.values(RESOURCE_SPELLINGS).flat().map(legacyName),
];
const OF_WORKLOAD = [...OF_PLACE, ...names('deployment replicaset reason condition image')];
const OF_SERVICE = [
  ...OF_PLACE,
  ...names(`service_name service app job instance service_instance_id exported_job exported_instance exported_service
    quantile state db_client_connection_state pool queue topic consumergroup messaging_destination_name`),
];
const OF_CALL = [
  ...OF_SERVICE,
  ...['source', 'destination'].flatMap((side) =>
    names('workload workload_namespace canonical_service app').map((label) => `${side}_${label}`),
  ),
  ...names(`reporter destination_service destination_service_name direction deployment statefulset daemonset
    dst_service dst_deployment dst_statefulset dst_namespace client server connection_type span_kind service_peer_name
    peer_service server_address server_port net_peer_name db_system db_system_name db_namespace messaging_system`),
];
/** Each label of an outcome, with the values that mean a failure. */
const FAILED: Record<string, string> = {
  ...Object.fromEntries(
    names('code status response_code http_status_code http_response_status_code').map((label) => [label, '5..']),
  ),
  status_code: '5..|STATUS_CODE_ERROR',
  grpc_code: 'Unknown|DeadlineExceeded|Internal|Unavailable|DataLoss',
  grpc_response_status: '2|4|13|14|15',
  rpc_grpc_status_code: '2|4|13|14|15',
  classification: 'failure',
  // OpenTelemetry gives a status here for any answer that it counts as failed, and else the name of the error.
  error_type: '[^1-4].*',
};
const CALLS = /^istio_|^(?:request|response)_(?:total|latency_ms)|service_?graph|span_?metrics|^calls|(?:^|_)client_/;
const PERCENTILES = [50, 95, 99];
/** Prometheus would repeat a vanished series for five minutes. */
const LONGEST_REPEAT_S = 75;

/** The queries for one metric: by service and instance, as a rate, percentiles or a level. */
export function queriesFor(name: string, catalogue: Catalogue): Query[] {
  const legacy = legacyName(name);
  const isOfKubernetes = Object.hasOwn(OF_KUBERNETES, name);
  const isCall = CALLS.test(legacy);
  const kept = isOfKubernetes ? OF_WORKLOAD : isCall ? OF_CALL : OF_SERVICE;
  const unit = unitOfName(legacy);

  const spelt = (label: string): string[] => [
    label,
    ...catalogue.dottedLabels.filter((dotted) => legacyName(dotted) === label).map((dotted) => JSON.stringify(dotted)),
  ];
  const sum = (inner: string, more: readonly string[] = []): string =>
    `sum by (${[...new Set([...kept, ...more])].flatMap(spelt).join(',')}) (${inner})`;
  const selector = (extra?: string): string => {
    const matchers = [
      `__name__=${JSON.stringify(name)}`,
      catalogue.match,
      isOfKubernetes && OF_KUBERNETES[name],
      extra,
    ];
    return `{${matchers.filter(Boolean).join(', ')}}`;
  };
  const latest = `last_over_time(${selector()}[${Math.max(LONGEST_REPEAT_S, Math.ceil(catalogue.stepMs / 1000))}s])`;
  // Unlike `rate`, `irate` is as sharp as the scrapes are, however far apart they come.
  const rate = (extra?: string): string => `(irate(${selector(extra)}[11m]) and ${latest})`;
  // Version 2 has no `irate` of native histograms, so the shortest range that holds two scrapes is taken.
  const nativeRate = (extra?: string): string =>
    `((${['1m', '3m', '11m'].map((range) => `rate(${selector(extra)}[${range}])`).join(' or ')}) and ${selector()})`;

  const percentiles = (stem: string, histogram: string): Query[] =>
    PERCENTILES.map((p) => ({ name: `${stem}_p${p}`, query: `histogram_quantile(${p / 100}, ${histogram})`, unit }));

  function counter(counted: string, rateOf: (extra?: string) => string): Query[] {
    const perCall = isCall ? Object.keys(FAILED) : [];
    const total = { name: counted, query: sum(rateOf(), perCall), unit: perSecond(unitOfName(legacyName(counted))) };
    if (!REQUESTS.test(legacyName(counted))) return [total];
    const failures = Object.entries(FAILED).flatMap(([label, values]) =>
      spelt(label).map((written) => rateOf(`${written}=~"${values}"`)),
    );
    const stem = counted.replace(/_total$|(?:[._](?:duration|latency))?(?:_seconds|_milliseconds)?_count$/, '');
    const query = `${sum(`${failures.join(' or ')} or 0 * ${rateOf()}`)} / ${sum(rateOf())}`;
    return [total, { name: `${stem}_error_ratio`, query, unit: 'share' }];
  }

  if (name.endsWith('_bucket')) return percentiles(name.replace(/_bucket$/, ''), sum(rate(), ['le']));
  const isCount = name.endsWith('_count') && catalogue.metrics.has(name.replace(/_count$/, '_sum'));
  if (isCounterName(legacy) || isCount || catalogue.counters.has(name)) return counter(name, rate);
  if (!catalogue.nativeHistograms.has(name)) return [{ name, query: sum(latest), unit }];
  return [
    ...percentiles(name, sum(nativeRate())),
    ...counter(`${name}_count`, (extra) => `histogram_count(${nativeRate(extra)})`),
  ];
}

/** Nothing in its name tells a native histogram. In this query's answer, they have `histograms` for `values`. */
export function nativeHistogramsQuery(metrics: readonly string[]): string {
  const pattern = metrics.map((name) => name.replace(/\W/g, '.')).join('|');
  return `sum by (__name__) ({__name__=~"${pattern}"})`;
}
