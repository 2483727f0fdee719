/** Lets log shippers that speak to Elasticsearch send here. */
import { InputError } from '../../common/input-error.js';
import type { Feed } from '../../ingest/feed.js';
import type { DocumentDecoder } from '../../ingest/formats/documents.js';
import { kindOfRecord } from '../../ingest/formats/record-kind.js';
import { isObject, objectOf, parseJson, textOf } from '../../ingest/json.js';
import type { BulkItem } from '../payload.js';
import type { BatchSink } from './batch-sink.js';

const ACTIONS = ['index', 'create', 'update', 'delete'];
const INDEX_DATE = /[-_]\d{4}[.-]\d\d(?:[.-]\d\d)?$/;

/** Elasticsearch's `_bulk`: each action has its document on the next line, and gets an answer of its own. */
export function decodeBulk(
  lines: string[],
  defaultIndex: string,
  { feed, sink, documents }: { feed: Feed; sink: BatchSink; documents: DocumentDecoder },
): BulkItem[] {
  const items: BulkItem[] = [];
  for (let at = 0; at < lines.length; at++) {
    const [[action, details] = ['']] = Object.entries(objectOf(parseJson(lines[at])));
    if (!ACTIONS.includes(action)) throw new InputError(`line ${at + 1} is not a bulk action such as {"index":{}}`);
    const index = textOf(objectOf(details)._index) ?? defaultIndex;
    const document = action === 'delete' ? undefined : parseJson(lines[++at] ?? '');
    const before = sink.rejections;
    feed.fallbackService = index.replace(INDEX_DATE, '');
    if (action === 'update' || action === 'delete') feed.skip(`${action} action: a recording is only added to`);
    else if (!isObject(document)) feed.skip('document that is not a JSON object');
    else if (kindOfRecord(document, '') === 'span') documents.addHit({ _source: document });
    else documents.logs.record(document);
    documents.end();
    items.push({ action, index, ...(sink.rejections > before && { error: sink.lastReason }) });
  }
  return items;
}
