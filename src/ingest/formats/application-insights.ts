/** The rows of Azure's Application Insights, under its own column names or those of a Log Analytics workspace. */
import { FIELD_NAMES, FieldPicker, names, plainName } from '../fields.js';
import { type Json, objectOf, objectsOf, parseJson, textOf } from '../json.js';
import { levelOf } from '../logs/event.js';
import { withStack } from '../logs/record.js';
import type { Origin } from '../services.js';
import type { Output } from './export-format.js';

const picker = new FieldPicker({
  time: FIELD_NAMES.time,
  service: names('cloudrolename approlename'),
  app: ['appname'],
  instance: names('cloudroleinstance approleinstance'),
  version: names('applicationversion appversion'),
  itemType: ['itemtype'],
  // The table's name in a workspace, and else the type of a dependency or an exception.
  type: ['type'],
  ownType: names('dependencytype exceptiontype'),
  traceId: ['operationid'],
  parentId: names('operationparentid parentid'),
  id: ['id'],
  name: ['name'],
  duration: names('durationms duration'),
  success: ['success'],
  status: ['resultcode'],
  target: ['target'],
  data: names('data url'),
  severity: ['severitylevel'],
  message: names('message outermessage'),
  details: ['details'],
  value: names('valuesum sum value'),
  count: names('valuecount itemcount'),
  properties: names('customdimensions properties'),
});
type Fields = ReturnType<typeof picker.pick>;

const SEVERITIES = ['debug', 'info', 'warn', 'error', 'fatal'];
const DATABASE = /sql|mongo|redis|cosmos|documentdb/i;

/** A query that summarises has neither, and is read as any other table. */
export function isApplicationInsights(columns: readonly string[]): boolean {
  const plain = columns.map(plainName);
  const hasRole = plain.includes('cloudrolename') || plain.includes('approlename');
  const isItem = plain.includes('itemtype') || plain.includes('operationid') || plain.includes('severitylevel');
  return (
    (hasRole && (isItem || plain.includes('ikey'))) || (plain.includes('itemtype') && plain.includes('operationid'))
  );
}

/** A column of JSON is text in a CSV file and in the query API's answer. */
const parsed = (cell: unknown): unknown => (typeof cell === 'string' ? parseJson(cell) : cell);

/** An exception's frames as .NET prints them. */
function stackOf(details: unknown): string | undefined {
  const [{ rawStack, parsedStack } = {} as Json] = objectsOf(parsed(details));
  const frames = objectsOf(parsedStack).map(
    ({ method, fileName, line }) => `   at ${method}()${fileName ? ` in ${fileName}:line ${line}` : ''}`,
  );
  return textOf(rawStack) ?? textOf(frames.join('\n'));
}

function spanAttributes({ status, target, data }: Fields, type: string | undefined, isCall: boolean): Json {
  const [address, database] = String(target ?? '').split(/ ?\| ?/);
  const isDatabase = DATABASE.test(type ?? '');
  return {
    'http.response.status_code': !isDatabase && /^[1-5]\d\d$/.test(String(status)) ? Number(status) : undefined,
    'server.address': (isCall && address.replace(/^tcp:|[:,]\d+$/g, '')) || undefined,
    ...(isDatabase
      ? { 'db.system.name': type?.toLowerCase(), 'db.namespace': database, 'db.query.text': data }
      : { 'url.full': data }),
  };
}

export function decodeApplicationInsights(record: Json, { feed, logs }: Output): void {
  const fields = picker.pick(record);
  const isWorkspace = /^App[A-Z]/.test(String(fields.type));
  const item = String(isWorkspace ? fields.type : (fields.itemType ?? '')).toLowerCase();
  const type = textOf(isWorkspace ? fields.ownType : (fields.ownType ?? fields.type));
  const version = textOf(fields.version);
  const origin: Origin = {
    service: textOf(fields.service),
    guess: textOf(fields.app),
    instance: textOf(fields.instance),
  };
  const time = feed.times.read(fields.time);
  const [traceId, parentId] = [textOf(fields.traceId), textOf(fields.parentId)];
  const properties = objectOf(parsed(record.customDimensions ?? record.Properties ?? fields.properties));
  if (fields.time !== undefined && Number.isNaN(time)) return void feed.skip('unreadable time');
  if (/pageview|browsertiming|availability/.test(item)) return void feed.skip('page view or availability test');

  if (fields.duration !== undefined || fields.success !== undefined) {
    const isDependency = item.includes('dependenc') || (item === '' && fields.target !== undefined);
    const kind = !isDependency ? 'server' : type?.startsWith('InProc') ? 'internal' : 'client';
    // Application Insights counts a 404 as the server's failure.
    const isCallersMistake = kind === 'server' && /^4\d\d$/.test(String(fields.status));
    return void feed.span({
      service: origin.service,
      guess: origin.guess,
      instance: origin.instance,
      resource: version === undefined ? undefined : { 'service.version': version },
      time,
      durationMs: Number(String(fields.duration).replace(',', '.')),
      traceId: traceId ?? '',
      spanId: textOf(fields.id) ?? '',
      // A root names its own operation as its parent.
      parentId: parentId === traceId ? undefined : parentId,
      operation: textOf(fields.name),
      kind,
      error: /^(?:false|0)$/i.test(String(fields.success)) && !isCallersMistake,
      attributes: Object.assign(spanAttributes(fields, type, kind === 'client'), properties),
    });
  }
  if (fields.value !== undefined) {
    const add = feed.series({
      ...origin,
      name: textOf(fields.name) ?? feed.stem,
      kind: 'gauge',
      attributes: properties,
    });
    return void add(time, Number(fields.value) / Number(fields.count ?? 1));
  }
  const text = textOf(fields.message) ?? textOf(fields.name) ?? '';
  const isException = item.includes('exception') || fields.details !== undefined;
  const event = {
    ...origin,
    time,
    message: isException ? withStack(type ? `${type}: ${text}` : text, stackOf(fields.details)) : text,
    level: SEVERITIES[Number(fields.severity)] ?? levelOf(fields.severity) ?? (isException ? 'error' : undefined),
    version,
    traceId,
    spanId: parentId,
    attributes: properties,
  };
  if (event.level) feed.log(event);
  else logs.wrapped(event);
}
