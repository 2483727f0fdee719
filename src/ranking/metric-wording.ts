/** What a metric measures, in plain words and in people's units, judged from its nature and not from its spelling. */
import type { Nature } from '../engine/series/metric-nature.js';
import { spacedWords, unitInName } from '../engine/series/metric-nature.js';
import { readingsOf } from '../engine/series/metrics.js';
import type { Instance, Metric } from '../engine/state.js';
import { subjectOf } from './instances.js';
import type { Scene } from './scene.js';
import { possessive, requestsPhrase, statisticPhrase } from './wording.js';

type Names = [words: RegExp, name: string][];

const ANYTHING = /^/;
const OF_A_RUNTIME: Names = [
  [/ (?:gc|garbage) (?:.* )?(?:count|collections|cycles) /, 'rate of garbage collection'],
  [/ (?:gc|garbage) /, 'garbage collection time'],
  [/ event ?loop (?:delay|lag) /, 'event loop delay'],
  [/ event ?loop /, 'event loop use'],
  [/ goroutines? /, 'number of goroutines'],
  [/ threads? /, 'number of threads'],
];

/** The first that fits. A metric that none fits is called by the words of its own name. */
const NAMES: Partial<Record<Nature, Names>> = {
  cpu: [
    [/ throttl/, 'CPU throttling'],
    [ANYTHING, 'CPU use'],
  ],
  memory: [
    ...OF_A_RUNTIME,
    [/ oom /, 'count of out-of-memory kills'],
    [/ swap /, 'swap use'],
    [/ (?:fail\w*|faults?) /, 'rate of page faults'],
    [/(?<! non) heap /, 'heap'],
    [ANYTHING, 'memory use'],
  ],
  disk: [
    [/ (?:io ?wait|wait|latency|time) /, 'wait for its disk'],
    [ANYTHING, 'disk use'],
  ],
  restarts: [[ANYTHING, 'restart count']],
  backlog: [[ANYTHING, 'backlog']],
  success: [[/ (?:succ\w*|sr|availability) /, 'success rate']],
  traffic: [[ANYTHING, 'request rate']],
  'outgoing-traffic': [[ANYTHING, 'rate of outgoing calls']],
  errors: [[ANYTHING, 'failure rate']],
  'outgoing-errors': [[ANYTHING, 'rate of failed outgoing calls']],
  saturation: [
    ...OF_A_RUNTIME,
    [/ (?:pool|connections?) (?:.* )?(?:pending|waiting) /, 'queue for connections'],
    [/ (?:connections?|conns?) (?:count|usage|active|open) /, 'number of connections'],
    [/ sockets? /, 'number of sockets'],
    [/ fds? /, 'number of open files'],
  ],
  runtime: [...OF_A_RUNTIME, [/ heap /, 'heap space']],
  transfer: [
    [/ (?:drop\w*|errors?) /, 'packet loss'],
    [/ syscall read /, 'rate of reads'],
    [/ syscall write /, 'rate of writes'],
    [/ (?:receive\w*|rx) /, 'incoming network traffic'],
    [/ (?:transmit\w*|tx|sent) /, 'outgoing network traffic'],
  ],
  node: [
    [/ cpu /, 'host CPU use'],
    [/ mem(?:ory)? /, 'host memory use'],
    [/ net(?:work)? /, 'host network traffic'],
  ],
};

const NOT_WORTH_SAYING =
  / (?:v 8 js|nodejs|container|process|pod|total|bytes|seconds|ratio|percent|pct|average|avg|sum|gauge)(?= )/g;

/** `container_memory_working_set_bytes` is `memory use`. */
export function plainName(metric: Metric): string {
  if (metric.nature.endsWith('latency'))
    return `${metric.nature === 'latency' ? '' : 'outgoing '}latency${statisticPhrase(metric)}`;
  const { label } = unitInName(metric.name);
  const words = spacedWords(label);
  const known = NAMES[metric.nature]?.find(([pattern]) => pattern.test(words))?.[1];
  if (known || !/[a-z]{3}/i.test(label)) return known ?? label;
  return (
    words
      .replace(NOT_WORTH_SAYING, '')
      .trim()
      .replace(/\b(?:cpu|gc|jvm|http|io|rss|db)\b/g, (word) => word.toUpperCase())
      .replace(/\b(\w) (\d)/g, '$1$2') || label
  );
}

/** The unit to show its readings in; see `formatValue`. Many a metric has its unit only in its name. */
export function plainUnit(metric: Metric): string {
  const unit = readingsOf(metric).unit.replace(/\{[^}]*\}|^(?:count|none)$/i, '');
  const words = spacedWords(metric.name);
  if (metric.nature === 'cpu' && (unit === 'm' || / millicores? /.test(words))) return 'mCPU';
  if (/^(?:s|seconds)\/s$/.test(unit) && metric.nature === 'cpu') return 'cores';
  if (unit === '1' && / (?:utili[sz]ation|ratio) /.test(words)) return 'share';
  if (unit !== '') return unit;
  if (/ (?:pct|percentage) /.test(words)) return '%';
  return (metric.nature === 'memory' && / ([kmg]i?b) $/.exec(words)?.[1]) || '';
}

/** A sentence on a shift, up to its comparison with the usual. A leak climbs to its level, and is not there all along. */
export function readingSentence(
  scene: Scene,
  instance: Instance,
  metric: Metric,
  value: string,
  hasRisen: boolean,
): string {
  const requests = (): string => requestsPhrase(scene.state, instance.service, metric);
  if (metric.nature.endsWith('latency')) return `${requests()} took ${value}${statisticPhrase(metric)}`;
  const measure = metric.nature.endsWith('traffic')
    ? `the rate of ${requests()}`
    : `${possessive(subjectOf(scene, instance))} ${plainName(metric)}`;
  return `${measure} ${hasRisen ? 'rose' : 'fell'} to ${value}`;
}
