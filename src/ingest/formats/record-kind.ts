/** Tells spans, logs, deployments and metrics apart in records that name no format. */
import { FIELD_NAMES, FieldPicker, names } from '../fields.js';
import type { Json } from '../json.js';
import { isQuantity } from '../numbers.js';
import { AUTHOR_NAMES, DEPLOYMENT_TIME_NAMES, VERSION_NAMES } from './deployments.js';
import { SPAN_LENGTH_NAMES } from './span-record.js';

export type RecordKind = 'span' | 'log' | 'deployment' | 'metrics';

const picker = new FieldPicker({
  time: FIELD_NAMES.time,
  traceId: FIELD_NAMES.traceId,
  spanId: [...FIELD_NAMES.spanId, 'transactionid'],
  length: SPAN_LENGTH_NAMES,
  message: FIELD_NAMES.message,
  level: FIELD_NAMES.level,
  request: names('request requesturi uri httpmethod method requestmethod httprequestrequestmethod clientrequestmethod'),
  // journald's and Google Cloud Logging's, whose entries may have no text.
  logId: names('realtimetimestamp insertid'),
  version: VERSION_NAMES,
  deployed: [...DEPLOYMENT_TIME_NAMES, ...AUTHOR_NAMES.slice(0, 4)],
  value: ['value', 'metricvalue'],
  id: ['id'],
});

function isNumber(value: unknown): boolean {
  return typeof value === 'string' ? isQuantity(value) : typeof value === 'number' || typeof value === 'bigint';
}

function isText(value: unknown): boolean {
  return typeof value === 'string' && !isNumber(value);
}

/** What a JSON object or a table's row is, by its fields. The file's name only settles whether it is a deployment. */
export function kindOfRecord(record: Json, fileName: string): RecordKind {
  const fields = picker.pick(record);
  const hasMessage = isText(fields.message);
  if (fields.traceId !== undefined && fields.spanId !== undefined && fields.length !== undefined && !hasMessage)
    return 'span';
  if (fields.logId !== undefined) return 'log';
  if (fields.value !== undefined && !hasMessage) return 'metrics';
  if (fields.version !== undefined && fields.level === undefined) {
    if (fields.deployed !== undefined || /deploy|release|change/i.test(fileName)) return 'deployment';
    const measures = Object.values(fields.rest() ?? {}).some((value) => isNumber(value) || typeof value === 'object');
    if (!hasMessage && !measures) return 'deployment';
  }
  return hasMessage || isText(fields.level) || isText(fields.request) ? 'log' : 'metrics';
}
