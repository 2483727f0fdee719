/** Percentiles from cumulative histogram buckets, which every metric format is reduced to. */

/** An upper bound and the number of observations up to it. Lists of these are in order of bound. */
export type Bucket = [bound: number, count: number];

const PERCENTILES = [50, 95, 99];

/** Interpolates inside the bucket, as Prometheus does, so that the result agrees with the team's dashboards. */
function percentile(buckets: readonly Bucket[], rank: number): number {
  const index = buckets.findIndex(([, count]) => count >= rank);
  const [bound, count] = buckets[index];
  if (bound === Number.POSITIVE_INFINITY) return index > 0 ? buckets[index - 1][0] : Number.NaN;
  const [lower, below] = index > 0 ? buckets[index - 1] : [Math.min(0, bound), 0];
  return lower + ((bound - lower) * (rank - below)) / (count - below);
}

/** Each percentile with the ending for its metric's name. There are none where nothing was observed. */
export function percentilesOf(buckets: readonly Bucket[]): [ending: string, value: number][] {
  const total = buckets.at(-1)?.[1] ?? 0;
  if (!(total > 0)) return [];
  return PERCENTILES.map((p): [string, number] => [`_p${p}`, percentile(buckets, (total * p) / 100)]).filter(
    ([, value]) => Number.isFinite(value),
  );
}

/** What was observed between two readings, whose bounds may differ. After a restart that is all of the later one. */
export function bucketsSince(before: readonly Bucket[], now: readonly Bucket[]): readonly Bucket[] {
  if (now[now.length - 1][1] < before[before.length - 1][1]) return now;
  let next = 0;
  let earlier = 0;
  let most = 0;
  return now.map(([bound, count]) => {
    while (next < before.length && before[next][0] <= bound) earlier = before[next++][1];
    // A scrape is not atomic, so a count can lag the bucket below it.
    most = Math.max(most, count - earlier);
    return [bound, most];
  });
}

export const NO_OBSERVATIONS = 'histogram with no observations in its interval';
