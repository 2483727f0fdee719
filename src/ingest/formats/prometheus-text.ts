/** Saved scrapes, in the text formats of Prometheus and OpenMetrics. */
import { ownCopy } from '../../common/own-copy.js';
import { remembering } from '../../common/remembering.js';
import type { Feed } from '../feed.js';
import { textOf } from '../json.js';
import type { AddSample } from '../sink.js';
import { describeSeries, openSeries, parseSeries } from './prometheus-series.js';

const SAMPLE =
  /^(?:[A-Za-z_:][\w:.]*(?:\s?\{.*\})?|\{".*\})\s+(?:[-+]?(?:[\d.]+(?:e[-+]?\d+)?|Inf)|NaN)(?:\s+-?[\d.e+]+)?\s*(?:#.*)?$/i;
const VALUE_AND_TIME = /\s+([^\s#]+)(?:\s+([^\s#]+))?\s*(?:# \{.*)?$/y;
const MAX_OPEN_SERIES = 250_000;

interface OpenSeries {
  /** Its name and labels as written. */
  text: string;
  add: AddSample;
  next: OpenSeries | undefined;
}

export function isPrometheusText(lines: readonly string[]): boolean {
  const samples = lines.filter((line) => !line.startsWith('#'));
  if (lines.some((line) => /^# (?:TYPE|HELP) \w/.test(line))) return true;
  return samples.length > 0 && samples.every((line) => line.length < 10_000 && SAMPLE.test(line.trim()));
}

/** Reads Prometheus's text format and OpenMetrics, a line at a time. */
export function prometheusTextReader(feed: Feed): (line: string) => void {
  const types = new Map<string, string>();
  let previous: OpenSeries | undefined;
  let lastStamp: string | undefined;
  let time = Number.NaN;

  function isCounter(name: string): boolean | undefined {
    const type = types.get(name);
    if (type === 'counter' || type === 'gauge') return type === 'counter';
    const family = types.get(name.replace(/_(?:total|sum|count)$/, ''));
    return !type && family && /^(?:counter|histogram|summary)$/.test(family) ? true : undefined;
  }

  const seriesNamed = remembering((text): OpenSeries | undefined => {
    const labels = parseSeries(text);
    if (!labels) return undefined;
    const add = openSeries(describeSeries(labels, feed, isCounter(textOf(labels.__name__) ?? '')), feed);
    return { text, add, next: undefined };
  }, MAX_OPEN_SERIES);

  /** Each scrape lists its series in one order, so the one that followed last time needs no search. */
  function seriesOf(line: string): OpenSeries | undefined {
    const expected = previous?.next;
    if (expected && line.slice(0, expected.text.length) === expected.text) return expected;
    const exemplar = line.indexOf('# {');
    const end = line.lastIndexOf('}', exemplar < 0 ? line.length : exemplar) + 1;
    const series = seriesNamed(line.slice(0, end || line.search(/\s/)));
    // A name with no labels may be the beginning of another.
    if (previous && end > 0) previous.next = series;
    return series;
  }

  return (raw) => {
    const line = raw.charCodeAt(0) > 32 ? raw : raw.trimStart();
    if (line === '') return;
    if (line[0] === '#') {
      const type = /^#\s*TYPE\s+"?([^\s"]+)"?\s+(\w+)/.exec(line);
      if (type && !types.has(type[1])) types.set(ownCopy(type[1]), type[2]);
      return;
    }
    const series = seriesOf(line);
    previous = series;
    VALUE_AND_TIME.lastIndex = series?.text.length ?? 0;
    const match = VALUE_AND_TIME.exec(line);
    if (!series || !match) return void feed.skip("line that is not in Prometheus's text format");
    const stamp = match[2];
    // The samples of one scrape share their time.
    if (stamp !== lastStamp) [lastStamp, time] = [stamp, feed.times.read(stamp)];
    if (stamp !== undefined && Number.isNaN(time)) feed.skip('unreadable time');
    else series.add(time, Number(match[1]));
  };
}
