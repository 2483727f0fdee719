/** Takes a request through the checks in order of cost: address, token, method, headers, size and rate. */
import type { IncomingMessage } from 'node:http';
import { InputError } from '../../common/input-error.js';
import { redact } from '../../common/redact.js';
import { type Exchange, type Router, router } from '../../common/router.js';
import { type Alert, parseAlerts } from '../alerts.js';
import { unpacked } from '../compression.js';
import type { Payload, PayloadKind, PushKind } from '../payload.js';
import type { Recorder } from '../recorder.js';
import { asRefusal, Refusal } from '../refusal.js';
import type { RecorderSettings, Scope } from '../settings.js';
import { Access, type Sender } from './access.js';
import { withBody } from './body.js';
import { formatOf } from './formats.js';
import { ELASTIC_HEADERS, sendJson, sendOutcome, sendRefusal } from './replies.js';
import { sendWindow } from './transfer.js';

/** What the routes lead to. */
export interface Destination {
  /** Throws a `Refusal` while this process is not the one that records. */
  recorder(): Recorder;
  /** Resolves, once they are stored, to the number of channels that are watching. */
  alert(alerts: Alert[]): Promise<number>;
}

interface Route {
  scope: Scope;
  /** What is done with it, or what its body is, if not what the scope says. */
  kind?: PushKind | 'handshake';
  /** For `status`. */
  protocol?: string;
}

const ROUTES: Record<string, Route> = {
  '/v1/traces': { scope: 'traces', protocol: 'OTLP over HTTP' },
  '/v1/metrics': { scope: 'metrics', protocol: 'OTLP over HTTP' },
  '/v1/logs': { scope: 'logs', protocol: 'OTLP over HTTP' },
  '/api/v1/write': { scope: 'metrics', kind: 'prometheus', protocol: 'remote write' },
  '/api/v2/spans': { scope: 'traces', kind: 'zipkin', protocol: 'Zipkin' },
  '/loki/api/v1/push': { scope: 'logs', kind: 'loki', protocol: 'Loki' },
  '/v1/events': { scope: 'events' },
  '/v1/changes': { scope: 'changes' },
  '/v1/deployments': { scope: 'changes' },
  '/v1/crashes': { scope: 'crashes' },
  '/v1/alerts': { scope: 'alerts' },
  '/v1/recording': { scope: 'read' },
  '/metrics': { scope: 'status' },
  '/es{/_license}': { scope: 'bulk', kind: 'handshake' },
  '{/es}{/:index}/_bulk': { scope: 'bulk', protocol: 'Elasticsearch' },
};
/** Of an alert, and of any body that must be read before its sender is known. */
const MAX_WEBHOOK_BYTES = 2 ** 20;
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

type Call = Exchange & { scope: Scope; kind: Scope | NonNullable<Route['kind']>; protocol: string };

function payloadOf(call: Call, sender: Sender, body: Payload['body']): Payload {
  const { request, kind, query, params, protocol } = call;
  const { headers } = request;
  const userAgent = kind === 'crashes' ? headers['user-agent'] : undefined;
  const origin = sender.origin(request, protocol);
  // An object that begins with a spread and then gains fields gets hidden classes of its own, some kilobytes of them.
  return {
    kind: kind as PayloadKind | PushKind,
    ...origin,
    ...formatOf(kind, headers),
    body,
    index: params.index,
    event: headers['x-github-event']?.toString(),
    userAgent,
    service: query.get('service') ?? origin.service,
    zone: query.get('tz') ?? undefined,
    version: query.get('version') ?? undefined,
    // One bug gives many people the very same report.
    occasion: userAgent && `${headers['x-forwarded-for'] ?? request.socket.remoteAddress} ${userAgent}`,
  };
}

/** The recorder's HTTP interface, for any number of ports. */
export class Routes {
  readonly access: Access;

  constructor(
    readonly settings: RecorderSettings,
    readonly destination: Destination,
  ) {
    this.access = new Access(settings);
  }

  handlerOn(host: string, encrypted: boolean): Router {
    const objection = this.access.objectionTo(host, encrypted);
    const handlerOf =
      ({ scope, kind, protocol = scope }: Route) =>
      (exchange: Exchange) =>
        this.answer({ scope, kind: kind ?? scope, protocol, ...exchange }, objection);
    return router(Object.fromEntries(Object.entries(ROUTES).map(([path, route]) => [path, handlerOf(route)])));
  }

  nothingAt({ method, url = '' }: Pick<IncomingMessage, 'method' | 'url'>): Refusal {
    const path = redact(url.split('?')[0]).slice(0, LONGEST_PATH);
    return new Refusal('path', `Nothing is at ${method} ${path}. docs/recording.md lists the paths.`);
  }

  /** Counts a request for a path that nothing answers, since its sender may believe that its data has a home. */
  unknownPath(request: IncomingMessage): Refusal {
    const refusal = this.nothingAt(request);
    return request.url === '/favicon.ico' ? refusal : this.refused(refusal);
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
    const { request, response, scope, kind, query } = call;
    try {
      if (objection) throw new Refusal('forbidden', objection);
      if (kind === 'crashes') response.setHeaders(CORS);
      if (kind === 'crashes' && request.method === 'OPTIONS') return void response.writeHead(204).end();
      const recorder = this.destination.recorder();
      const isSigned = (kind === 'alerts' || kind === 'changes') && this.access.needsBody(request);
      const sender = isSigned ? null : this.access.admit(request, query, scope);
      const methods = ['read', 'status', 'handshake'].includes(kind) ? ['GET', 'HEAD'] : ['POST', 'PUT'];
      if (!methods.includes(request.method ?? '')) {
        response.setHeader('allow', methods.join(', '));
        throw new Refusal('method', `Use ${methods[0]} here.`);
      }
      if (kind === 'handshake') sendJson(response, 200, HANDSHAKE, ELASTIC_HEADERS);
      else if (kind === 'read') await sendWindow(recorder.options.dir, query, response);
      else if (kind === 'status') {
        const { registry } = recorder.vitals;
        response.setHeader('content-type', registry.contentType).end(await registry.metrics());
      } else await this.receive(call, sender, recorder);
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      sendRefusal(response, this.refused(error), kind);
    }
  }

  /** With no `known` sender, the body's signature says who it is. */
  private receive(call: Call, known: Sender | null, recorder: Recorder): Promise<void> {
    const { request, response, scope, kind, protocol } = call;
    const maxBytes = kind === 'alerts' || !known ? MAX_WEBHOOK_BYTES : this.settings.limits.body;
    const { codec } = formatOf(kind, request.headers);
    if (known) recorder.noteConnection(request.socket);
    return withBody(request, maxBytes, known && recorder, async (body) => {
      const sender = known ?? this.access.admitSigned(request, body, scope);
      sender.spend(body.length);
      if (kind === 'alerts') {
        const watching = await this.destination.alert(parseAlerts(unpacked(body, codec, maxBytes)));
        recorder.senders.hear(sender.origin(request, protocol).sender, { alerts: [] });
        return sendJson(response, 200, { watching });
      }
      const payload = payloadOf(call, sender, body);
      sendOutcome(response, payload, await recorder.take(payload));
    });
  }
}
