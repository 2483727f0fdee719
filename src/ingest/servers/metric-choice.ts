/** Which of a Prometheus's thousands of metrics to take: those that show harm, before those that only describe. */
import { groupBy } from '../../common/group-by.js';

const MAX_METRICS = 200;

/** What cAdvisor and kube-state-metrics say of workloads, with the matchers that keep each from counting twice. */
export const OF_KUBERNETES: Readonly<Record<string, string>> = {
  container_cpu_usage_seconds_total: 'container!~"|POD"',
  container_cpu_cfs_throttled_periods_total: 'container!~"|POD"',
  container_memory_working_set_bytes: 'container!~"|POD"',
  container_oom_events_total: 'container!~"|POD"',
  kube_pod_container_status_restarts_total: '',
  kube_pod_container_status_waiting_reason: '',
  kube_pod_container_status_last_terminated_reason: '',
  kube_pod_status_unschedulable: '',
  kube_pod_status_reason: 'reason="Evicted"',
  kube_deployment_status_replicas_available: '',
  kube_node_status_condition: 'status="true"',
  kube_replicaset_created: '',
  kube_pod_info: '',
  kube_pod_container_info: '',
};
const OF_RUNTIMES =
  /^(?:process_cpu_seconds_total|process_resident_memory_bytes|process_open_fds|go_goroutines|jvm_memory_(?:used_bytes|bytes_used)|nodejs_eventloop_lag_seconds)$/;
/** The monitoring stack and the platform, which would bury the application's own metrics. */
const PLATFORM =
  /^(?:prometheus|promhttp|alertmanager|grafana|loki|tempo|thanos|cortex|otelcol|scrape|net_conntrack|go|process|jvm|nodejs|python|node|machine|container|cadvisor|kube\w*|apiserver|etcd|coredns|scheduler|workqueue|rest_client|envoy|istio_agent|pilot)_|^ALERTS|_(?:sum|created|info|timestamp_seconds|start_time_seconds)$|:/;
/** Exporters give every setting of their server as a metric. */
const SETTINGS = /^(?:pg_settings|redis_config|mysql_global_variables)_(?!max_?(?:connections|clients|memory)$)/;

export const REQUESTS =
  /requests?_total$|calls(?:_total)?$|handled_total$|^response_total$|(?:requests?|server|client|operation)_(?:duration_|latency_)?(?:seconds|milliseconds)_count$|(?:request|server|client|operation)_duration_count$/;
const OF_REQUESTS = /(?:request|response|server|client|operation|span_?metrics)_(?:duration|latency|seconds)/;
const OF_TROUBLE =
  /duration|latency|error|fail|queue|lag|backlog|pending|connect|pool|lock|reject|evict|time_?out|drop|activity|memory_used/;

/** The name as Prometheus 2 would have spelt it. */
export function legacyName(name: string): string {
  return name.replace(/[^\w:]/g, '_');
}

/** 0 for harm itself, 1 for its usual signs, 2 for the rest, and undefined for what is never taken. */
function tierOf(name: string): number | undefined {
  if (Object.hasOwn(OF_KUBERNETES, name) || OF_RUNTIMES.test(name)) return 0;
  if (PLATFORM.test(name) || SETTINGS.test(name)) return undefined;
  if (/(?:^|_)up$/.test(name) || REQUESTS.test(name) || OF_REQUESTS.test(name)) return 0;
  return OF_TROUBLE.test(name) ? 1 : 2;
}

export interface MetricChoice {
  taken: string[];
  /** Those past the limit, apart by whether they may show harm. */
  lost: string[];
  passedOver: string[];
}

export function chooseMetrics(available: readonly string[]): MetricChoice {
  const metrics = available.flatMap((name) => {
    const tier = tierOf(legacyName(name));
    return tier === undefined ? [] : { name, tier };
  });
  // Within a tier the exporters take turns, so that a talkative one cannot crowd out the others.
  const ranked = [...groupBy(metrics, ({ name, tier }) => `${tier} ${legacyName(name).split('_')[0]}`).values()]
    .flatMap((ofExporter) => ofExporter.map((metric, turn) => ({ ...metric, turn })))
    .sort((a, b) => a.tier - b.tier || a.turn - b.turn);
  const leftOut = ranked.splice(MAX_METRICS);
  return {
    taken: ranked.map(({ name }) => name),
    lost: leftOut.filter(({ tier }) => tier === 0).map(({ name }) => name),
    passedOver: leftOut.filter(({ tier }) => tier > 0).map(({ name }) => name),
  };
}
