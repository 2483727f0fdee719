/** Pulls logs and spans from Elasticsearch or OpenSearch. */
import { isPartial } from '../formats/elasticsearch.js';
import { type Json, listOf, objectOf, objectsOf } from '../json.js';
import { describePeriod, PAST_MAX_ROWS, type Period, type Pull } from './pull.js';
import type { TelemetryServer } from './settings.js';

const KEEP_OPEN = '2m';

type Settings = Extract<TelemetryServer, { index: string }>;

function searchOf({ timeField, query, pageSize }: Settings, [from, to]: Period): Json {
  const range = { range: { [timeField]: { gte: from, lt: to, format: 'epoch_millis' } } };
  return {
    size: pageSize,
    track_total_hits: true,
    sort: [{ [timeField]: { order: 'asc', unmapped_type: 'date', numeric_type: 'date' } }],
    query: { bool: { filter: [range, ...(query ? [{ query_string: { query } }] : [])] } },
  };
}

/** Scrolls, since that is the one way past 10,000 hits that Elasticsearch and OpenSearch share. */
export async function pullElasticsearch(source: Settings, pull: Pull): Promise<void> {
  const { client, feed, documents, missing } = pull;
  let rows = 0;
  for (const period of pull.periods) {
    const query = { scroll: KEEP_OPEN, ignore_unavailable: 'true' };
    let page = await client.ask(`/${encodeURIComponent(source.index)}/_search`, {
      query,
      json: searchOf(source, period),
    });
    const { total } = objectOf(page.hits);
    const matched = Number(objectOf(total).value ?? total);
    let received = 0;
    try {
      for (;;) {
        const hits = objectsOf(objectOf(page.hits).hits).slice(0, source.maxRows - rows);
        for (const hit of hits) {
          // The field that was searched by is the event's time, whatever it is called.
          if (source.timeField !== '@timestamp') objectOf(hit._source)['@timestamp'] = listOf(hit.sort)[0];
          documents.addHit(hit);
        }
        await feed.sink.flush();
        rows += hits.length;
        received += hits.length;
        if (isPartial(page)) missing(`hits of ${describePeriod(period)}`, 'shards failed or timed out');
        if (hits.length === 0 || received >= matched || rows >= source.maxRows) break;
        page = await client.ask('/_search/scroll', { json: { scroll: KEEP_OPEN, scroll_id: page._scroll_id } });
      }
    } finally {
      // A scroll moves on even when its answer is lost, so only the count can tell that every page came.
      const reason = rows >= source.maxRows ? PAST_MAX_ROWS : 'not every page came';
      if (received < matched)
        missing(`${matched - received} of the ${matched} hits of ${describePeriod(period)}`, reason);
      // Left open, it expires by itself.
      if (page._scroll_id)
        await client.ask('/_search/scroll', { method: 'DELETE', json: { scroll_id: page._scroll_id } }).catch(() => {});
    }
  }
}
