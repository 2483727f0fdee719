import { expect, it } from 'vitest';
import { natureOf, unitInName } from '../../src/engine/series/metric-nature.js';

it.each([
  ['container_cpu_usage_seconds_total', 'cpu'],
  ['CPUUtilization', 'cpu'],
  ['cpuusage', 'cpu'],
  ['jvm.memory.used', 'memory'],
  ['nodejs_heap_size_used_bytes', 'memory'],
  ['node_memory_Active_bytes', 'node'],
  ['container_spec_memory_limit_bytes', 'inert'],
  ['istio_request_duration_milliseconds_p95', 'latency'],
  ['TargetResponseTime', 'latency'],
  ['responsetime', 'latency'],
  ['http.client.duration', 'outgoing-latency'],
  ['http_request_duration_seconds_count', 'traffic'],
  ['HTTPCode_Target_5XX_Count', 'errors'],
  ['failed_requests', 'errors'],
  ['SuccessRate', 'success'],
  ['network_receive_bytes', 'transfer'],
  ['queue_depth', 'backlog'],
  ['kafka_consumergroup_lag', 'backlog'],
  ['db.client.connection.pending_requests', 'saturation'],
  ['v8js.memory.heap.space.available_size', 'runtime'],
  ['nodejs.eventloop.delay.p99', 'runtime'],
  ['memory_available_bytes', 'headroom'],
  ['kube_pod_container_status_restarts_total', 'restarts'],
  ['frobnication', 'other'],
])('%s is %s', (name, nature) => expect(natureOf(name, '', '')).toBe(nature));

it('reads the unit and the status attribute where the name is not enough', () => {
  expect(natureOf('checkout', 'ms', '')).toBe('latency');
  expect(natureOf('http_requests_total', '', '{"code":"503"}')).toBe('errors');
  expect(natureOf('http_requests_total', '', '{"code":"200"}')).toBe('traffic');
  expect(unitInName('MemoryUsage(Mi)')).toEqual({ label: 'MemoryUsage', unit: 'Mi' });
});
