/** Slack's Web API, around the methods themselves. */
import { EventEmitter } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { RouteTable } from '../common/router.js';
import { MAX_JSON_BYTES, parseJson, readBody, sendJson, sendText } from './http.js';
import type { Method } from './methods.js';
import { RateLimits } from './rate-limits.js';
import { Refusal } from './refusal.js';
import type { Json } from './wire.js';

/** `lost-reply` does the work and then drops the connection. The others do nothing but answer with a failure. */
export type Fault = 'lost-reply' | 429 | 500 | 503 | { error: string };

export interface ApiCall {
  method: string;
  args: Json;
  /** `ok`, Slack's error string, `ratelimited`, `server-error` or `lost-reply`. */
  outcome: string;
  /** Why it was refused, where the error string alone would not say. */
  details?: string[];
  at: number;
}

const JSON_ARGUMENTS = ['blocks', 'metadata', 'files'];
const FLAG_ARGUMENTS = ['inclusive', 'include_all_metadata', 'unfurl_links', 'unfurl_media', 'reply_broadcast'];

/** The one way in for Web API calls: tokens, injected faults, rate limits and the record of calls. */
export class WebApi extends EventEmitter<{ call: [ApiCall] }> {
  private readonly limits = new RateLimits();
  private readonly faults: { method: string; fault: Fault }[] = [];

  constructor(
    private readonly methods: Record<string, Method>,
    private readonly tokenFor: (method: string) => string,
    private readonly isLimited: () => boolean,
  ) {
    super();
    this.setMaxListeners(0);
  }

  failNext(method: string, fault: Fault): void {
    this.faults.push({ method, fault });
  }

  /** Slack answers 200 even to a failure, so any other path under /api must not come here: it may be telemetry. */
  routes(): RouteTable {
    const routes: RouteTable = {};
    for (const name of Object.keys(this.methods))
      routes[`/api/${name}`] = ({ request, response }) => this.handle(name, request, response);
    return routes;
  }

  private async handle(name: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    let args: Json = {};
    const record = (outcome: string, details?: string[]): void =>
      void this.emit('call', { method: name, args, outcome, details, at: Date.now() });
    try {
      const { token, ...rest } = await readArguments(request);
      args = rest;
      const method = this.authorize(name, request.headers.authorization?.replace(/^Bearer /, '') ?? token);
      const fault = this.takeFault(name);
      if (typeof fault === 'object') throw new Refusal(fault.error);
      const wait = fault === 429 ? 1 : this.secondsToWait(name, method, args);
      if (wait > 0) {
        sendJson(response, 429, { ok: false, error: 'ratelimited' }, { 'retry-after': String(wait) });
        return record('ratelimited');
      }
      if (fault === 500 || fault === 503) {
        sendText(response, fault, 'Server error');
        return record('server-error');
      }
      const result = method.run(args);
      if (fault === 'lost-reply') response.destroy();
      else sendJson(response, 200, { ok: true, ...result });
      record(fault === 'lost-reply' ? fault : 'ok');
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const messages = error.details.map((detail) => `[ERROR] ${detail}`);
      sendJson(response, 200, { ok: false, error: error.code, response_metadata: { messages } });
      record(error.code, error.details);
    }
  }

  private authorize(name: string, token: unknown): Method {
    if (token !== this.tokenFor(name)) throw new Refusal(token ? 'invalid_auth' : 'not_authed');
    return this.methods[name];
  }

  private takeFault(name: string): Fault | undefined {
    const index = this.faults.findIndex(({ method }) => method === name);
    return index < 0 ? undefined : this.faults.splice(index, 1)[0].fault;
  }

  private secondsToWait(name: string, method: Method, args: Json): number {
    return this.isLimited() ? this.limits.take(name, method.tier, String(args.channel), Date.now()) : 0;
  }
}

async function readArguments(request: IncomingMessage): Promise<Json> {
  const body = (await readBody(request, MAX_JSON_BYTES)).toString();
  if (request.headers['content-type']?.startsWith('application/json')) return { ...(parseJson(body) as Json) };
  const form = new URLSearchParams(body || request.url?.split('?')[1]);
  return Object.fromEntries([...form].map(([key, value]) => [key, decodeArgument(key, value)]));
}

function decodeArgument(key: string, value: string): unknown {
  if (JSON_ARGUMENTS.includes(key)) return parseJson(value);
  return FLAG_ARGUMENTS.includes(key) ? value === 'true' || value === '1' : value;
}
