/**
 * What an instance can report. CPU is in cores, memory in bytes, latency in milliseconds, shares run from 0 to 1,
 * and `requests`, `errors`, `busy` (seconds spent serving) and `network` (bytes) are per second.
 */
export type Quantity =
  | 'cpu'
  | 'memory'
  | 'meanLatency'
  | 'p50'
  | 'p90'
  | 'p99'
  | 'requests'
  | 'errors'
  | 'errorShare'
  | 'successShare'
  | 'busy'
  | 'callLatency'
  | 'callErrorShare'
  | 'network'
  | 'threads'
  | 'hostCpu'
  | 'limit';

export interface MetricSpec {
  quantity: Quantity;
  name: string;
  unit: string | null;
  /** Turns the quantity into the unit. */
  scale: number;
  /** A counter is the running total of its quantity since the process started. */
  kind: 'gauge' | 'counter';
}

type Style = Partial<Record<Quantity, [name: string, unit?: string | null, scale?: number, kind?: 'counter']>>;

const MIB = 2 ** -20;

const STYLES = {
  plain: {
    cpu: ['cpu', '%', 100],
    memory: ['memory', 'MiB', MIB],
    p50: ['latency_p50', 'ms'],
    p90: ['latency_p90', 'ms'],
    requests: ['requests', '1/s'],
    errorShare: ['error_rate', '%', 100],
    successShare: ['success_rate', '%', 100],
    callLatency: ['client_latency', 'ms'],
    callErrorShare: ['client_error_rate', '%', 100],
    threads: ['threads'],
  },
  prometheus: {
    cpu: ['pod:container_cpu_usage_seconds:rate1m'],
    memory: ['container_memory_working_set_bytes'],
    p50: ['http_request_duration_seconds:p50', null, 0.001],
    p99: ['http_request_duration_seconds:p99', null, 0.001],
    requests: ['http_requests:rate1m'],
    errors: ['http_requests_5xx:rate1m'],
    successShare: ['slo:availability:ratio'],
    callLatency: ['http_client_request_duration_seconds:mean', null, 0.001],
    callErrorShare: ['http_client_failures:ratio'],
    network: ['container_network_receive_bytes:rate1m'],
    threads: ['process_open_fds'],
    hostCpu: ['node_load1', null, 8],
    limit: ['kube_pod_container_resource_limits'],
  },
  opentelemetry: {
    cpu: ['process.cpu.utilization', '1'],
    memory: ['process.memory.usage', 'By'],
    meanLatency: ['http.server.request.duration', 's', 0.001],
    p90: ['http.server.request.duration.p90', 's', 0.001],
    requests: ['http.server.request.rate', '{request}/s'],
    errorShare: ['http.server.error.ratio', '1'],
    successShare: ['http.server.success.ratio', '1'],
    callLatency: ['rpc.client.duration', 'ms'],
    callErrorShare: ['rpc.client.error.ratio', '1'],
    network: ['process.network.io', 'By/s'],
    threads: ['process.thread.count', '{thread}'],
    hostCpu: ['system.cpu.utilization', '1'],
  },
  cloudwatch: {
    cpu: ['CPUUtilization', 'Percent', 100],
    memory: ['MemoryUtilized', 'Megabytes', 1e-6],
    meanLatency: ['TargetResponseTime', 'Seconds', 0.001],
    p99: ['Latency p99', 'Milliseconds'],
    requests: ['RequestCount', 'Count', 60],
    errors: ['HTTPCode_Target_5XX_Count', 'Count', 60],
    successShare: ['Availability', 'Percent', 100],
    callLatency: ['IntegrationLatency', 'Milliseconds'],
    callErrorShare: ['DependencyFaultRate', 'Percent', 100],
    network: ['NetworkRxBytes', 'Bytes/Second'],
    threads: ['ActiveConnectionCount', 'Count'],
    limit: ['CpuReserved', 'None', 1024],
  },
  terse: {
    cpu: ['cpu_pct', null, 100],
    memory: ['rss_kb', null, 1 / 1024],
    meanLatency: ['rt_avg'],
    p90: ['tp90', null, 1000],
    requests: ['qps'],
    errors: ['err_cnt', null, 10],
    successShare: ['sr'],
    callLatency: ['out_rt'],
    callErrorShare: ['out_fail'],
    network: ['net_in', null, 1 / 1024],
    threads: ['conns'],
    hostCpu: ['host_load', null, 4],
  },
  spreadsheet: {
    cpu: ['Processor Time (millicores)', null, 1000],
    memory: ['Heap Used (GB)', null, 1e-9],
    p50: ['Median Response (ms)'],
    p99: ['Slowest 1% Response (ms)'],
    requests: ['Calls per Minute', null, 60],
    errorShare: ['Failed (%)', null, 100],
    successShare: ['Succeeded (%)', null, 100],
    callLatency: ['Outbound Wait (ms)'],
    callErrorShare: ['Outbound Failed (%)', null, 100],
    hostCpu: ['Node CPU (%)', null, 100],
  },
  counters: {
    cpu: ['process_cpu_seconds_total', 's', 1, 'counter'],
    memory: ['process_resident_memory_bytes', 'By'],
    requests: ['http_requests_total', null, 1, 'counter'],
    errors: ['http_request_errors_total', null, 1, 'counter'],
    busy: ['http_request_duration_seconds_sum', 's', 1, 'counter'],
    network: ['container_network_receive_bytes_total', 'By', 1, 'counter'],
    threads: ['process_open_fds'],
  },
} satisfies Record<string, Style>;

export type StyleName = keyof typeof STYLES;

export const GAUGE_STYLES = (Object.keys(STYLES) as StyleName[]).filter((name) => name !== 'counters');

export const RESOURCES: Quantity[] = ['cpu', 'memory'];
export const LATENCY: Quantity[] = ['meanLatency', 'p50', 'p90', 'p99', 'busy'];
export const ERRORS: Quantity[] = ['errors', 'errorShare'];
export const OUTGOING: Quantity[] = ['callLatency', 'callErrorShare'];
export const CLUTTER: Quantity[] = ['network', 'threads', 'hostCpu', 'limit'];
export const USUAL: Quantity[] = [...RESOURCES, ...LATENCY, ...ERRORS, 'requests'];

/** Those of the quantities that the style has a name for. */
export function metricsIn(styleName: StyleName, quantities: readonly Quantity[]): MetricSpec[] {
  const style: Style = STYLES[styleName];
  return quantities.flatMap((quantity) => {
    if (!style[quantity]) return [];
    const [name, unit = null, scale = 1, kind = 'gauge' as const] = style[quantity];
    return [{ quantity, name, unit, scale, kind }];
  });
}
