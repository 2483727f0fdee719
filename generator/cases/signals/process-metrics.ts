/** What processes say of themselves: CPU, memory, pools, the queue's depth, and runtime metrics that swing freely. */
import { Wander } from '../../random.js';
import { MINUTE, SECOND } from '../../scenario.js';
import type { Call } from '../play.js';
import { type Attributes, ageOf, type Instance, isUp } from '../world.js';
import type { Sink } from './sink.js';

export const MIB = 2 ** 20;
export const MEMORY_LIMIT = 512 * MIB;
const POOL_SIZE = 10;

/** `swing` is the spread of the logarithm from one sample to the next. One that `grows` starts at a tenth. */
type RuntimeMetric = [name: string, unit: string, usual: number, swing: number, grows?: boolean, labels?: Attributes];

const RUNTIMES: Record<string, RuntimeMetric[]> = {
  nodejs: [
    ...Object.entries({ new_space: 1.1, old_space: 0.15, code_space: 0.05, large_object_space: 0.7 }).flatMap(
      ([space, swing]): RuntimeMetric[] => [
        ['v8js.memory.heap.used', 'By', 12 * MIB, swing, true, { 'v8js.heap.space.name': space }],
        ['v8js.memory.heap.space.available_size', 'By', 2 * MIB, 1.2, true, { 'v8js.heap.space.name': space }],
        ['v8js.memory.heap.space.physical_size', 'By', 16 * MIB, swing / 3, true, { 'v8js.heap.space.name': space }],
      ],
    ),
    ...['minor', 'major', 'incremental'].flatMap((type): RuntimeMetric[] => [
      ['v8js.gc.duration_p99', 's', 0.012, 0.9, false, { 'v8js.gc.type': type }],
      ['v8js.gc.duration_count', '/s', 0.1, 0.8, false, { 'v8js.gc.type': type }],
    ]),
    ['v8js.resource.active', '{resource}', 5, 0.6, true, { 'v8js.resource.type': 'TCPSocketWrap' }],
    ['nodejs.eventloop.utilization', '1', 0.04, 0.4],
    ['nodejs.eventloop.delay.p50', 's', 0.0101, 0.005],
    ['nodejs.eventloop.delay.p99', 's', 0.018, 0.4],
    ['nodejs.eventloop.delay.max', 's', 0.06, 1],
  ],
  jvm: [
    ['jvm.memory.used', 'By', 60 * MIB, 1, false, { 'jvm.memory.pool.name': 'G1 Eden Space' }],
    ['jvm.memory.used', 'By', 4 * MIB, 0.9, false, { 'jvm.memory.pool.name': 'G1 Survivor Space' }],
    ['jvm.memory.used', 'By', 90 * MIB, 0.1, true, { 'jvm.memory.pool.name': 'G1 Old Gen' }],
    ['jvm.gc.duration_p99', 's', 0.02, 0.9],
    ['jvm.thread.count', '{thread}', 40, 0.15, true],
    ['jvm.class.count', '{class}', 14_000, 0.001, true],
    ['jvm.cpu.recent_utilization', '1', 0.02, 0.9],
  ],
  go: [
    ['go_goroutines', '', 40, 0.4, true],
    ['go_memstats_heap_alloc_bytes', 'By', 14 * MIB, 0.5, true],
    ['go_memstats_heap_idle_bytes', 'By', 9 * MIB, 0.8, true],
    ['go_memstats_heap_released_bytes', 'By', 4 * MIB, 1.1],
    ['go_gc_duration_seconds', 's', 0.0004, 1.2, false, { quantile: '1' }],
    ['process_open_fds', '', 18, 0.3, true],
  ],
};

function warmth(instance: Instance, time: number): number {
  return 1 - 0.9 * Math.exp(-ageOf(instance, time) / (3 * MINUTE));
}

function writeRuntime(sink: Sink, instance: Instance): void {
  for (const [name, unit, usual, swing, grows, labels] of RUNTIMES[instance.service.runtime ?? 'nodejs']) {
    const wander = new Wander(sink.world.random, swing, 1.5 * MINUTE);
    for (const time of sink.samples(instance, MINUTE)) {
      const value = usual * wander.advance(MINUTE) * (grows ? warmth(instance, time) : 1);
      if (!isUp(instance, time)) continue;
      sink.gauge(
        instance,
        time,
        name,
        unit === 'By' || usual >= 5 ? Math.round(value) : value,
        unit || undefined,
        labels,
      );
    }
  }
}

function writePool(sink: Sink, instance: Instance, time: number, { part }: Call): void {
  const { world } = sink;
  const pool = { 'db.client.connection.pool.name': `${part.address}:${part.port}/shop` };
  const leaked = Math.floor(world.leakedPool(instance, time) * POOL_SIZE);
  const used = Math.min(POOL_SIZE, leaked + (world.random.chance(0.15) ? 1 : 0));
  const open = Math.max(used, Math.ceil(4 * warmth(instance, time)));
  const write = (name: string, value: number, unit: string, state?: string): void =>
    sink.gauge(instance, time, `db.client.connection.${name}`, value, unit, {
      ...pool,
      'db.client.connection.state': state,
    });
  write('count', used, '{connection}', 'used');
  write('count', open - used, '{connection}', 'idle');
  write('max', POOL_SIZE, '{connection}');
  write('pending_requests', leaked === POOL_SIZE ? world.random.integer(0, 3) : 0, '{request}');
}

function writeResources(sink: Sink, instance: Instance, calls: Call[]): void {
  const { world } = sink;
  const { random, sampleMs } = world;
  const served = calls.filter((call) => call.instance === instance);
  const query = calls.find((call) => call.caller === instance && call.part.kind === 'database');
  const usualMemory = random.between(110, 190) * MIB;
  for (const time of sink.samples(instance)) {
    if (time < instance.from || time >= instance.until) continue;
    // The cluster counts restarts, so this one goes on while the process is dead.
    const restarts = instance.downtimes.filter((down) => down.until <= time).length;
    sink.gauge(instance, time, 'k8s.container.restarts', restarts, '{restart}');
    if (!isUp(instance, time)) continue;
    const requests = served.filter((call) => call.time > time - sampleMs && call.time <= time).length;
    const rate = (requests * SECOND) / Math.min(sampleMs, time);
    const cpu = (0.02 + 0.05 * rate) * random.factor(0.12) + world.extraCpu(instance, time);
    const memory = usualMemory * (0.5 + warmth(instance, time) / 2) * random.factor(0.02);
    sink.gauge(instance, time, 'process.cpu.utilization', Math.min(cpu, random.between(0.97, 1)), '1');
    const bytes = Math.min(MEMORY_LIMIT, Math.round(memory + world.extraMemory(instance, time)));
    sink.gauge(instance, time, 'process.memory.usage', bytes, 'By');
    sink.gauge(instance, time, 'k8s.container.memory_limit', MEMORY_LIMIT, 'By');
    if (query) writePool(sink, instance, time, query);
  }
}

/** As the Collector's Kafka receiver reports it, which it does whether or not the consumer lives. */
function writeQueueDepth(sink: Sink, calls: Call[]): void {
  const { shop, sampleMs } = sink.world;
  const messages = calls.filter(({ part }) => part.kind === 'queue');
  for (const time of sink.samples(undefined, Math.min(sampleMs, 30 * SECOND))) {
    const value = messages.filter((each) => each.time <= time && (each.consumed?.time ?? Infinity) > time).length;
    const row = { time, service: 'kafka', name: 'kafka.consumer_group.lag', value, unit: '1', kind: 'gauge' };
    sink.add('metrics', row, undefined, { group: shop.mailer.name, topic: shop.emails.name, partition: 0 });
  }
}

export function writeProcessMetrics(sink: Sink, calls: Call[]): void {
  const { instances, signals } = sink.world;
  for (const instance of instances) {
    if (signals.includes('resources')) writeResources(sink, instance, calls);
    if (signals.includes('runtime')) writeRuntime(sink, instance);
  }
  if (signals.includes('queue-depth')) writeQueueDepth(sink, calls);
}
