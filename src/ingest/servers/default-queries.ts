/** Writes the PromQL for a Prometheus that was configured with nothing but its address. */
import { isCounterName, unitOfName } from '../formats/prometheus-series.js';
import { perSecond } from '../rates.js';

export interface Query {
  name: string;
  query: string;
  unit?: string;
}

const BY_SERVICE = 'service_name, service, app, container, job, pod, instance, quantile';
/** On these the `service` and `job` labels are the exporter's, not the application's. */
const OF_CONTAINERS = [
  'container_cpu_usage_seconds_total',
  'container_cpu_cfs_throttled_periods_total',
  'container_memory_working_set_bytes',
  'kube_pod_container_status_restarts_total',
];
const OF_RUNTIMES =
  /^(?:up|process_cpu_seconds_total|process_resident_memory_bytes|process_open_fds|go_goroutines|jvm_memory_(?:used_bytes|bytes_used)|nodejs_eventloop_lag_seconds)$/;
/** The monitoring stack and the platform, which would bury the application's own metrics. */
const PLATFORM =
  /^(?:prometheus|promhttp|alertmanager|grafana|loki|thanos|cortex|otelcol|scrape|net_conntrack|go|process|jvm|nodejs|python|node|machine|container|cadvisor|kube\w*|apiserver|etcd|coredns|scheduler|workqueue|rest_client|envoy)_|^ALERTS|_(?:sum|created|info|timestamp_seconds|start_time_seconds)$|:/;
const REQUESTS =
  /requests?_total$|calls_total$|handled_total$|(?:request|requests|server)_(?:duration_|latency_)?(?:seconds|milliseconds)_count$/;
const FAILED = [
  ...['code', 'status', 'response_code', 'http_status_code', 'http_response_status_code'].map(
    (label) => `${label}=~"5.."`,
  ),
  'status_code=~"5..|STATUS_CODE_ERROR"',
  'grpc_code=~"Unknown|DeadlineExceeded|Internal|Unavailable|DataLoss"',
];
const MAX_METRICS = 200;

function importance(name: string): number {
  if (OF_CONTAINERS.includes(name) || OF_RUNTIMES.test(name) || REQUESTS.test(name)) return 0;
  return /duration|latency|error|fail|queue|lag|connections/.test(name) ? 1 : 2;
}

function queriesFor(name: string, names: ReadonlySet<string>, match: string): Query[] {
  const ofContainer = OF_CONTAINERS.includes(name);
  const by = ofContainer ? 'container, pod' : name.startsWith('istio_') ? 'service' : BY_SERVICE;
  const always = [match, ofContainer && 'container!~"|POD"', name.startsWith('istio_') && 'reporter="destination"'];
  const selector = (extra?: string): string => `${name}{${[...always, extra].filter(Boolean).join(', ')}}`;
  const sum = (inner: string, labels = by): string =>
    `sum by (${labels}) (${name.startsWith('istio_') ? `label_replace(${inner}, "service", "$1", "destination_workload", "(.+)")` : inner})`;
  // Prometheus would repeat a vanished series for five minutes. This allows for scrapes up to a minute apart.
  const latest = `last_over_time(${selector()}[75s])`;
  // Unlike `rate`, `irate` is as sharp as the scrapes are, however far apart they come.
  const rate = (extra?: string): string => `(irate(${selector(extra)}[3m]) and ${latest})`;
  const unit = unitOfName(name);
  if (name.endsWith('_bucket')) {
    return [50, 95, 99].map((p) => ({
      name: name.replace(/_bucket$/, `_p${p}`),
      query: `histogram_quantile(${p / 100}, ${sum(rate(), `${by}, le`)})`,
      unit,
    }));
  }
  if (!isCounterName(name) && !(name.endsWith('_count') && names.has(name.replace(/_count$/, '_sum')))) {
    return [{ name, query: sum(latest), unit }];
  }
  const total = { name, query: sum(rate()), unit: perSecond(unit) };
  if (!REQUESTS.test(name)) return [total];
  const failed = sum(`${FAILED.map(rate).join(' or ')} or 0 * ${rate()}`);
  return [
    total,
    {
      name: name
        .replace(/_(?:total|(?:seconds|milliseconds)_count)$/, '_error_ratio')
        .replace(/_(?:duration|latency)_error/, '_error'),
      query: `${failed} / ${total.query}`,
      unit: 'share',
    },
  ];
}

/** Queries for the metrics that a server really has: each by service and instance, as a rate, percentiles or a level. */
export function defaultQueries(available: readonly string[], match: string): { queries: Query[]; leftOut: string[] } {
  const wanted = available
    .filter((name) => /^[a-zA-Z_]\w*$/.test(name))
    .filter((name) => OF_CONTAINERS.includes(name) || OF_RUNTIMES.test(name) || !PLATFORM.test(name))
    .sort((a, b) => importance(a) - importance(b));
  const names = new Set(available);
  return {
    queries: wanted.slice(0, MAX_METRICS).flatMap((name) => queriesFor(name, names, match)),
    leftOut: wanted.slice(MAX_METRICS),
  };
}
