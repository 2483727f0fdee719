import { ownCopy } from '../../engine/own-copy.js';
import { remembering } from '../../engine/remembering.js';
import type { Feed } from '../feed.js';
import { textOf } from '../json.js';
import type { AddSample } from '../sink.js';
import { describeSeries, openSeries, parseSeries } from './prometheus-series.js';

const SAMPLE =
  /^(?:[A-Za-z_:][\w:.]*(?:\s?\{.*\})?|\{".*\})\s+(?:[-+]?(?:[\d.]+(?:e[-+]?\d+)?|Inf)|NaN)(?:\s+-?[\d.e+]+)?\s*(?:#.*)?$/i;
const VALUE_AND_TIME = /\s+(\S+)(?:\s+(\S+))?\s*$/y;
const MAX_OPEN_SERIES = 250_000;

export function isPrometheusText(lines: readonly string[]): boolean {
  const samples = lines.filter((line) => !line.startsWith('#'));
  if (lines.some((line) => /^# (?:TYPE|HELP) \w/.test(line))) return true;
  return samples.length > 0 && samples.every((line) => line.length < 10_000 && SAMPLE.test(line.trim()));
}

/** Reads Prometheus's text format and OpenMetrics, a line at a time. */
export function prometheusTextReader(feed: Feed): (line: string) => void {
  const types = new Map<string, string>();
  let lastStamp: string | undefined;
  let time = Number.NaN;

  function isCounter(name: string): boolean | undefined {
    const type = types.get(name);
    if (type === 'counter' || type === 'gauge') return type === 'counter';
    const family = types.get(name.replace(/_(?:total|sum|count)$/, ''));
    return !type && family && /^(?:counter|histogram|summary)$/.test(family) ? true : undefined;
  }

  const seriesOf = remembering((text): AddSample | undefined => {
    const labels = parseSeries(text);
    return labels && openSeries(describeSeries(labels, feed, isCounter(textOf(labels.__name__) ?? '')), feed);
  }, MAX_OPEN_SERIES);

  return (raw) => {
    const line = raw.trim();
    if (line === '') return;
    if (line.startsWith('#')) {
      const type = /^#\s*TYPE\s+"?([^\s"]+)"?\s+(\w+)/.exec(line);
      if (type && !types.has(type[1])) types.set(ownCopy(type[1]), type[2]);
      return;
    }
    const exemplar = line.indexOf('# {');
    const sample = exemplar < 0 ? line : line.slice(0, exemplar);
    VALUE_AND_TIME.lastIndex = sample.lastIndexOf('}') + 1 || sample.search(/\s/);
    const add = seriesOf(sample.slice(0, VALUE_AND_TIME.lastIndex));
    const [, value, stamp] = VALUE_AND_TIME.exec(sample) ?? [];
    if (!add || value === undefined) return void feed.skip("line that is not in Prometheus's text format");
    // The samples of one scrape share their time.
    if (stamp !== lastStamp) [lastStamp, time] = [stamp, feed.times.read(stamp)];
    if (stamp !== undefined && Number.isNaN(time)) feed.skip('unreadable time');
    else add(time, Number(value));
  };
}
