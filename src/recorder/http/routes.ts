/** Takes a request through the checks in order of cost: address, token, method, headers, size and rate. */
import type { IncomingMessage } from 'node:http';
import { InputError } from '../../common/input-error.js';
import { type Exchange, type Router, router } from '../../common/router.js';
import { redact } from '../../ingest/redact.js';
import { type Alert, parseAlerts } from '../alerts.js';
import { isOtlpKind, type Payload, type PayloadKind } from '../payload.js';
import type { Recorder } from '../recorder.js';
import { asRefusal, Refusal } from '../refusal.js';
import type { RecorderSettings, Scope } from '../settings.js';
import { Access, type Sender } from './access.js';
import { ELASTIC_HEADERS, sendJson, sendOutcome, sendRefusal } from './replies.js';
import { sendWindow } from './transfer.js';

/** What the routes lead to. */
export interface Destination {
  /** Throws a `Refusal` while this process is not the one that records. */
  recorder(): Recorder;
  /** Resolves, once they are stored, to the number of channels that are watching. */
  alert(alerts: Alert[]): Promise<number>;
}

type Route = Scope | 'handshake';

const ROUTES: Record<string, Route> = {
  '/v1/traces': 'traces',
  '/v1/metrics': 'metrics',
  '/v1/logs': 'logs',
  '/v1/events': 'events',
  '/v1/changes': 'changes',
  '/v1/deployments': 'changes',
  '/v1/crashes': 'crashes',
  '/v1/alerts': 'alerts',
  '/v1/recording': 'read',
  '/metrics': 'status',
  '/es{/_license}': 'handshake',
  '{/es}{/:index}/_bulk': 'bulk',
};
const PROTOBUF_TYPE = /^application\/(?:x-)?protobuf\b/i;
const MAX_ALERT_BYTES = 2 ** 20;
const LONGEST_PATH = 100;
const CORS = new Map([
  ['access-control-allow-origin', '*'],
  ['access-control-allow-headers', 'authorization, content-type, content-encoding'],
]);
/** What a shipper asks before it sends anything. */
const HANDSHAKE = {
  version: { number: '8.11.0', build_flavor: 'default' },
  tagline: 'You Know, for Search',
  license: { status: 'active', type: 'basic' },
};

type Call = Exchange & { route: Route };

function isProtobuf({ request, route }: Call): boolean {
  return isOtlpKind(route) && PROTOBUF_TYPE.test(request.headers['content-type'] ?? '');
}

function checkHeaders(call: Call): void {
  const { 'content-encoding': encoding = 'identity', 'content-type': type = '' } = call.request.headers;
  if (!/^(?:identity|gzip)$/i.test(encoding)) throw new Refusal('encoding', 'The only Content-Encoding is gzip.');
  if (isOtlpKind(call.route) && !isProtobuf(call) && !/^application\/json\b/i.test(type))
    throw new Refusal('encoding', 'OTLP is application/x-protobuf or application/json. Other logs go to /v1/events.');
}

/** Stops keeping the body as soon as `count` throws. The rest is read and dropped, so that the sender hears why. */
function readBody(request: IncomingMessage, count: (bytes: number) => void): Promise<Payload['body']> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const onData = (chunk: Buffer): void => {
      try {
        count(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        request.off('data', onData).off('end', onEnd);
        chunks.length = 0;
        reject(error);
      }
    };
    // The request outlives its body, and a small Buffer shares its memory with others.
    const onEnd = (): void => resolve(new Uint8Array(Buffer.concat(chunks.splice(0))));
    request.on('data', onData).on('end', onEnd);
    request.on('error', () => reject(new Refusal('invalid', 'The request was cut off.')));
  });
}

function payloadOf(call: Call, { name, token }: Sender, body: Payload['body']): Payload {
  const { request, route, query, params } = call;
  const userAgent = route === 'crashes' ? request.headers['user-agent'] : undefined;
  return {
    kind: route as PayloadKind,
    body,
    protobuf: isProtobuf(call),
    source: `token ${name}`,
    index: params.index,
    userAgent,
    allowed: token?.services,
    service: query.get('service') ?? (token?.services?.length === 1 ? token.services[0] : undefined),
    zone: query.get('tz') ?? undefined,
    version: query.get('version') ?? undefined,
    // One bug gives many people the very same report.
    occasion: userAgent && `${request.headers['x-forwarded-for'] ?? request.socket.remoteAddress} ${userAgent}`,
  };
}

/** The recorder's HTTP interface, for any number of ports. */
export class Routes {
  readonly access: Access;

  constructor(
    private readonly settings: RecorderSettings,
    private readonly destination: Destination,
  ) {
    this.access = new Access(settings);
  }

  handlerOn(host: string, encrypted: boolean): Router {
    const objection = this.access.objectionTo(host, encrypted);
    const handlerOf = (route: Route) => (exchange: Exchange) => this.answer({ ...exchange, route }, objection);
    return router(Object.fromEntries(Object.entries(ROUTES).map(([path, route]) => [path, handlerOf(route)])));
  }

  /** Counts a request for a path that nothing answers, since its sender may believe that its data has a home. */
  unknownPath({ method, url = '' }: Pick<IncomingMessage, 'method' | 'url'>): Refusal {
    const [path] = url.split('?');
    const shown = redact(path).slice(0, LONGEST_PATH);
    const refusal = new Refusal('path', `Nothing is at ${method} ${shown}. docs/recording.md lists the paths.`);
    return path === '/favicon.ico' ? refusal : this.refused(refusal);
  }

  /** Counts and logs an error, and gives what the sender is to be told. */
  refused(error: unknown): Refusal {
    const refusal = error instanceof InputError ? new Refusal('invalid', error.message) : asRefusal(error);
    try {
      const recorder = this.destination.recorder();
      recorder.vitals.refused(refusal);
      recorder.warn(refusal.reason, `Refused a request: ${refusal === error ? refusal.message : error}`);
    } catch {
      // A process that does not record has no status to show it in.
    }
    return refusal;
  }

  private async answer(call: Call, objection: string | null): Promise<void> {
    const { request, response, route, query } = call;
    try {
      if (objection) throw new Refusal('forbidden', objection);
      if (route === 'crashes') response.setHeaders(CORS);
      if (route === 'crashes' && request.method === 'OPTIONS') return void response.writeHead(204).end();
      const recorder = this.destination.recorder();
      const sender = this.access.admit(request, query, route === 'handshake' ? 'bulk' : route);
      const methods = ['read', 'status', 'handshake'].includes(route) ? ['GET', 'HEAD'] : ['POST', 'PUT'];
      if (!methods.includes(request.method ?? '')) {
        response.setHeader('allow', methods.join(', '));
        throw new Refusal('method', `Use ${methods[0]} here.`);
      }
      if (route === 'handshake') sendJson(response, 200, HANDSHAKE, ELASTIC_HEADERS);
      else if (route === 'read') await sendWindow(recorder.options.dir, query, response);
      else if (route === 'status') {
        const { registry } = recorder.vitals;
        response.setHeader('content-type', registry.contentType).end(await registry.metrics());
      } else await this.receive(call, sender, recorder);
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      sendRefusal(response, this.refused(error), isProtobuf(call));
    }
  }

  private async receive(call: Call, sender: Sender, recorder: Recorder): Promise<void> {
    const { request, response, route } = call;
    const most = route === 'alerts' ? MAX_ALERT_BYTES : this.settings.limits.body;
    const checkSize = (bytes: number): void => {
      if (bytes > most) throw new Refusal('size', `A body may be ${most} bytes at most. Send smaller batches.`);
    };
    checkHeaders(call);
    checkSize(Number(request.headers['content-length']));
    recorder.noteConnection(request.socket);
    let held = 0;
    try {
      const body = await readBody(request, (bytes) => {
        checkSize(held + bytes);
        recorder.reserve(bytes);
        held += bytes;
      });
      sender.spend(body.length);
      if (route === 'alerts')
        return sendJson(response, 200, { watching: await this.destination.alert(parseAlerts(body)) });
      const payload = payloadOf(call, sender, body);
      sendOutcome(response, payload, await recorder.take(payload));
    } finally {
      recorder.release(held);
    }
  }
}
