/** The few things in RCAEval's and Nezha's files that the general rules cannot tell from their contents. */
import type { Feed } from '../feed.js';
import type { Json } from '../json.js';
import type { Receipt } from '../receipt.js';
import { namesHoldMetrics, seriesNamed } from './column-names.js';

/** RCAEval ships these beside the logs and traces that they were counted from. */
export function isDerivedTable(stem: string): boolean {
  return /^(?:logts|tracets_err|tracets_lat)$/.test(stem);
}

/** Nezha's `source_50.csv` and `destination_50.csv` have a latency column for each `caller_callee`. */
export function benchmarkHeadings(header: readonly string[], stem: string): readonly string[] {
  const file = /^(source|destination)_(\d\d)$/.exec(stem);
  if (!file) return header;
  const name = `${file[1]}_latency_p${file[2]}_seconds`;
  return header.map((heading) => heading.replace(/^([\w-]+)_([\w-]+)$/, `${name}{service="$2",caller="$1"}`));
}

/** RCAEval's `metrics.json`: each name has a list of times and values. */
export function isSeriesMap(document: Json): boolean {
  let found = false;
  for (const name in document) {
    const samples = document[name];
    if (!Array.isArray(samples) || (samples.length > 0 && !(Array.isArray(samples[0]) && samples[0].length === 2)))
      return false;
    found ||= samples.length > 0;
  }
  return found;
}

export function decodeSeriesMap(document: Json, feed: Feed): void {
  const context = { origin: {}, labels: {}, isMetric: false, holdsMetric: namesHoldMetrics(Object.keys(document)) };
  for (const [name, samples] of Object.entries(document)) {
    const add = feed.series(seriesNamed(name, context, feed));
    for (const sample of samples as (unknown[] | null)[]) feed.sample(add, sample?.[0], sample?.[1]);
  }
}

/** RCAEval keeps a case in a folder named `SERVICE_FAULT`, with the moment of injection in `inject_time.txt`. */
export function injectedFault(
  path: string,
  { services, merged }: Receipt,
): { culprit: string; fault: string } | undefined {
  for (const folder of path.split(/[/\\]/).reverse()) {
    const words = folder.split('_');
    for (const [at, word] of words.slice(0, -1).entries()) {
      const culprit = services.find(
        (name) => name === word || (Object.hasOwn(merged, name) && merged[name].includes(word)),
      );
      if (culprit) return { culprit, fault: words[at + 1] };
    }
  }
  return undefined;
}
