/** The answers of Elasticsearch and OpenSearch: hits, and aggregations over time. */
import type { Feed } from '../feed.js';
import { checkDepth, forEachLeaf, isObject, type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { splitLabels } from '../services.js';

export function isSearchResponse(response: Json): boolean {
  return Array.isArray(objectOf(response.hits).hits) || ('_shards' in response && isObject(response.aggregations));
}

/** A hit's document. Without `_source`, it is made from `fields`, where every value is in a list. */
export function documentOfHit(hit: Json): Json {
  if (isObject(hit._source)) return hit._source;
  return Object.fromEntries(Object.entries(objectOf(hit.fields)).map(([name, values]) => [name, listOf(values)[0]]));
}

export function isPartial(response: Json): boolean {
  return response.timed_out === true || Number(objectOf(response._shards).failed) > 0;
}

/** What a response admits to leaving out. */
export function noteShortfall(response: Json, feed: Feed): void {
  const { hits, total } = objectOf(response.hits);
  const [returned, matched] = [listOf(hits).length, Number(objectOf(total).value ?? total)];
  if (returned > 0 && matched > returned) feed.sink.note(`It holds ${returned} of the ${matched} hits that matched.`);
  if (isPartial(response)) {
    feed.sink.note('The search timed out or failed on some shards, so its results are partial.');
  }
}

/** Date histograms become series. The terms of the aggregations around and inside them are the labels. */
export function decodeAggregations(parent: Json, feed: Feed, labels: Json = {}, time?: number, depth = 0): void {
  checkDepth(depth);
  const { origin, rest } = splitLabels(labels);
  const add = (name: string, value: unknown): void =>
    feed.series({ ...origin, name, kind: 'gauge', attributes: rest })(time ?? Number.NaN, Number(value ?? Number.NaN));
  let innermost = true;
  for (const [name, aggregation] of Object.entries(parent)) {
    if (!isObject(aggregation)) continue;
    const { buckets } = aggregation;
    if (buckets === undefined && !('doc_count' in aggregation)) {
      if (time === undefined) feed.skip('aggregation that is not over time');
      else {
        forEachLeaf(aggregation, (path, leaf) => {
          if (typeof leaf !== 'string') add(path === 'value' ? name : `${name}.${path}`, leaf);
        });
      }
      continue;
    }
    innermost = false;
    const keyed =
      isObject(buckets) && Object.entries(buckets).map(([key, bucket]): Json => ({ key, ...objectOf(bucket) }));
    for (const bucket of keyed || (buckets ? objectsOf(buckets) : [aggregation])) {
      const { key, ...inner } = bucket;
      const at = time === undefined && 'key_as_string' in bucket ? feed.times.read(key) : Number.NaN;
      if (at > 0) decodeAggregations(inner, feed, labels, at, depth + 1);
      else decodeAggregations(inner, feed, { ...labels, [name]: textOf(key) ?? name }, time, depth + 1);
    }
  }
  if (innermost && time !== undefined) add(feed.stem, parent.doc_count);
}
