/** What a metric says about its service, judged from general words in its name, unit and attributes. */

import { remembering } from '../../common/remembering.js';
import { parseAttributes, textUnder } from '../attributes.js';
import { saysFailed } from './metric-labels.js';

export type Nature =
  | 'cpu'
  | 'memory'
  | 'disk'
  /** Pools, threads, sockets. */
  | 'saturation'
  /** Work that waits in a queue. */
  | 'backlog'
  | 'restarts'
  /** What is still free of a resource, so only a fall is bad. */
  | 'headroom'
  /** The inner workings of a language's runtime, which swing freely in a healthy process. */
  | 'runtime'
  | 'latency'
  /** The latency, errors and number of the service's own calls to others. */
  | 'outgoing-latency'
  | 'outgoing-errors'
  | 'outgoing-traffic'
  | 'errors'
  | 'success'
  | 'traffic'
  /** Bytes, packets and system calls, which come in bursts. */
  | 'transfer'
  /** Of the machine, so shared with its neighbours. */
  | 'node'
  /** A setting or a clock, which says nothing about health. */
  | 'inert'
  | 'other';

function anyWord(words: string): RegExp {
  return new RegExp(` (?:${words.trim().split(/\s+/).join('|')})s? `);
}

const OUTGOING = anyWord('client out outgoing outbound egress upstream dependency');
const ERRORS = anyWord(
  'err error\\w* fail failed failure 5xx 5\\sxx exception timeout drop dropped refused rejected reject loss panic fault',
);
const LATENCY = anyWord('\\w*latenc\\w+ lat duration delay elapsed rt mrt rtt resp(?:onse)?\\s?time t?p\\s\\d+ ttfb');
const OF_A_RUNTIME = /^ (?:v 8 js|nodejs|jvm|go|dotnet|c?python|ruby|erlang|process runtime) /;
const IN_USE = / (?:cpu|(?:memory|heap)(?: size)? (?:used|usage|inuse|alloc)|rss|resident) /;

/** The first match wins, so `cpu_time` is CPU, `failed_requests` is errors and `request_duration_count` is traffic. */
const RULES: [RegExp, Nature][] = [
  [
    / (?:limits?|quota|reserved|capacity|info|timestamp|uptime|start time|version|replicas?)(?: (?:bytes|seconds|cores))? $/,
    'inert',
  ],
  [/^ (?:otel sdk|otelcol|scrape|promhttp) /, 'inert'],
  [
    /^(?=.* (?:free|avail|available|idle) ).* (?:cpu|mem|memory|heap|disk|fs|filesystem|space|swap|pool|connections?) /,
    'headroom',
  ],
  [/ (?:node|host|machine) |^ system /, 'node'],
  [anyWord('restart'), 'restarts'],
  [anyWord('cpu\\w* processor millicore core throttled throttling'), 'cpu'],
  [anyWord('mem memory\\w* rss heap ram working\\sset gc oom swap'), 'memory'],
  [anyWord('disk diskio iops iowait fs filesystem blkio'), 'disk'],
  [ERRORS, 'errors'],
  [
    / (?:backlog|lag|unacked|queued|queue (?:\w+ )?(?:depth|length|len|size|messages|pending|age)|(?:messages|jobs) (?:ready|visible|waiting|pending)|pending (?:messages|jobs|tasks)) /,
    'backlog',
  ],
  [anyWord('success\\w* succ succeeded sr availability available healthy health ready up ok apdex'), 'success'],
  [
    anyWord('queue pending pool thread goroutine socket connection conn fd inflight in\\sflight wait waiting lock'),
    'saturation',
  ],
  [/ (?:count|bucket)(?: total)? $/, 'traffic'],
  [LATENCY, 'latency'],
  [anyWord('network net rx tx transmit packet syscall byte bandwidth'), 'transfer'],
  [
    anyWord(
      'request req response rps qps tps rpm ops workload load throughput traffic call hit message order transaction',
    ),
    'traffic',
  ],
  [anyWord('time ms millisecond second'), 'latency'],
];
const TIME_UNIT = /^(?:[nuµm]?s|(?:nano|micro|milli)?seconds?)$/i;

/** `PodServerLatencyP90(s)` becomes ` pod server latency p 90 s `. */
export const spacedWords = remembering((name): string => {
  const words = name.match(/[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+/g) ?? [];
  return ` ${words.join(' ').toLowerCase()} `;
});

/** Whether the name is that of a service's own calls to others. */
export function namesOutgoing(name: string): boolean {
  return OUTGOING.test(spacedWords(name));
}

export function natureOf(name: string, unit: string, attributes: string, isOutgoing = namesOutgoing(name)): Nature {
  const words = spacedWords(name);
  let nature = RULES.find(([pattern]) => pattern.test(words))?.[1] ?? (TIME_UNIT.test(unit) ? 'latency' : 'other');
  if (nature !== 'inert' && OF_A_RUNTIME.test(words) && (!IN_USE.test(words) || attributes.includes('space')))
    return 'runtime';
  if (nature === 'saturation' && TIME_UNIT.test(unit)) nature = 'latency';
  if (nature === 'traffic' && TIME_UNIT.test(unit)) nature = 'latency';
  if (nature === 'traffic' && saysFailed(parseAttributes(attributes))) nature = 'errors';
  return isOutgoing && (nature === 'latency' || nature === 'errors' || nature === 'traffic')
    ? `outgoing-${nature}`
    : nature;
}

/** A unit written into the name, as in `CpuUsage(%)` or `request_duration_seconds`, and the name to show with it. */
export function unitInName(name: string): { label: string; unit: string } {
  const bracketed = /^(.+?) ?[([]([^()[\]]{1,8})[)\]]$/.exec(name);
  if (bracketed) return { label: bracketed[1], unit: bracketed[2] };
  return {
    label: name,
    unit: / (seconds|ms|milliseconds|bytes|percent)(?: total)? $/.exec(spacedWords(name))?.[1] ?? '',
  };
}

/** The percentile that a metric gives, by its label or its name. A maximum is 100, and a mean is null. */
export function percentileOf(name: string, attributes: string): number | null {
  const labelled = textUnder(parseAttributes(attributes), 'quantile', 'percentile');
  if (labelled !== null) return Number(labelled) <= 1 ? 100 * Number(labelled) : Number(labelled.replace(/^p/i, ''));
  const words = spacedWords(name);
  const digits = / (?:t?p|pct|percentile|quantile) (\d+) | (50|75|90|95|99|999) (?:th )?/.exec(words);
  if (digits) return Number((digits[1] ?? digits[2]).replace(/^(\d\d)(\d+)$/, '$1.$2'));
  return / median /.test(words) ? 50 : / max(?:imum)? /.test(words) ? 100 : null;
}
