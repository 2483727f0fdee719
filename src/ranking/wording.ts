/** Facts in the words that people read: routes, queries and plain measures, and never a series' raw name. */
import { formatValue } from '../common/format.js';
import { parseAttributes, textUnder } from '../engine/attributes.js';
import { spellings } from '../engine/peers.js';
import type { Metric, Operation, State } from '../engine/state.js';
import type { HARM } from './parameters.js';

const LONGEST_NAME = 80;

/** The measure of the requests that a service was the first to fail. */
export const OWN_FAILURES = 'failures that began here';

/** For text from the telemetry that stands in a sentence, where a backtick would set something apart. */
export function withoutBackticks(text: string): string {
  return text.replaceAll('`', "'");
}

/** A route, query or message, set apart from the sentence around it. */
export function quoted(text: string, longest = LONGEST_NAME): string {
  const plain = withoutBackticks(text);
  return `\`${plain.length > longest ? `${plain.slice(0, longest - 1)}…` : plain}\``;
}

/** A sentence's own words and what `quoted` set apart in it, by turns, starting with its own. */
export function splitQuoted(sentence: string): string[] {
  return sentence.split(/(?<=^|[\n (])`([^`\n]+)`(?=$|[\n .,:;)…])/);
}

export function usualShare(usual: number): string {
  return usual < 0.0005 ? 'none' : formatValue(usual, 'share');
}

/** `orders'` and `cart's`. */
export function possessive(name: string): string {
  return name.endsWith('s') ? `${name}'` : `${name}'s`;
}

/** `2.8 times`. */
export function times(ratio: number): string {
  return `${formatValue(Number(ratio.toFixed(1)), '')} times`;
}

export function failedSentence(requests: string, share: number, usual: number): string {
  return `${formatValue(share, 'share')} of ${requests} failed, usually ${usualShare(usual)}`;
}

export function tookSentence(subject: string, value: number, usual: number, unit: string, statistic = ''): string {
  const [now, before] = [formatValue(value, unit), formatValue(usual, unit)];
  // A bare number says nothing as a time, but its ratio does.
  return unit === '' && usual > 0
    ? `${subject} took ${times(value / usual)} as long as usual${statistic} (${now} against ${before})`
    : `${subject} took ${now}${statistic}, usually ${before}`;
}

/** Such as ``orders' `INSERT INTO orders …` at postgresql``. */
export function callPhrase({ services }: State, { service, peer, role, statement, address }: Operation): string {
  const caller = services[service].name;
  const callee = peer === -1 ? (address ?? 'others') : services[peer].name;
  if (role === 'pool') return `${possessive(caller)} waits for a connection to ${callee}`;
  return statement === null
    ? `${possessive(caller)} calls to ${callee}`
    : `${possessive(caller)} ${quoted(statement)} calls to ${callee}`;
}

export type Statistic = keyof typeof HARM.statisticRatios;

export function statisticOf({ percentile }: Metric): Statistic {
  return percentile === null ? 'mean' : percentile < 80 ? 'median' : percentile < 98 ? 'tail' : 'extreme';
}

/** What follows a latency's value, such as ` at p99`. */
export function statisticPhrase({ percentile }: Metric): string {
  return percentile === null ? '' : percentile === 100 ? ' at most' : ` at p${Number(percentile.toFixed(1))}`;
}

const METHOD = spellings('http.request.method', 'http.method', 'method');
const ROUTE = spellings(
  'http.route',
  'route',
  'handler',
  'uri',
  'path',
  'endpoint',
  'span.name',
  'operation',
  'rpc.method',
  'grpc_method',
  'db.operation.name',
);
const QUEUE = spellings('messaging.destination.name', 'queue', 'queue_name', 'topic', 'destination', 'stream');

export function queueOf({ attributes }: Metric): string | null {
  return textUnder(parseAttributes(attributes), ...QUEUE);
}

/** The route that a metric of served requests is confined to, such as `GET /products`. */
export function routeOf({ nature, attributes }: Metric): string | undefined {
  if (nature.startsWith('outgoing')) return undefined;
  const labels = parseAttributes(attributes);
  const [route, method] = [textUnder(labels, ...ROUTE), textUnder(labels, ...METHOD)];
  if (route === null) return undefined;
  return method === null || route.startsWith(method) ? route : `${method} ${route}`;
}

/** The requests that a metric measures, such as `` `GET /products` at gateway ``. */
export function requestsPhrase({ services }: State, service: number, metric: Metric, withRoute = true): string {
  const { name } = services[service];
  if (metric.nature.startsWith('outgoing'))
    return `${possessive(name)} calls to ${metric.callee === -1 ? 'others' : services[metric.callee].name}`;
  const route = withRoute ? routeOf(metric) : undefined;
  return route === undefined ? `requests to ${name}` : `${quoted(route)} at ${name}`;
}

/** For failures in a metric's own unit, which is `share` where the requests are counted too. */
export function failuresSentence(requests: string, value: number, usual: number, unit: string): string {
  if (unit === 'share') return failedSentence(requests, Math.min(1, value), usual);
  return `failures of ${requests} rose to ${formatValue(value, unit)}, usually ${formatValue(usual, unit)}`;
}
