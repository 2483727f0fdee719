/** The HTTP client for telemetry servers. Its errors are fit to show, and never hold a credential. */
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../common/input-error.js';
import { isObject, type Json, listOf, objectOf, objectsOf, parseJson, textOf } from '../json.js';
import { quoted } from '../quoted.js';
import { checkDocumentSize, decodeText } from '../text.js';
import type { TelemetryServer } from './settings.js';

const TRIES = 4;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;
const RETRYABLE_STATUSES = new Set([429, 500, 502, 503, 504]);
const NOT_JSON = 'its answer is not JSON. Check the url, and any sign-in page in front of it';

/** A server's refusal or silence. A capture reports it as missing data and goes on. */
export class ServerError extends InputError {
  constructor(
    message: string,
    /** Absent where nothing was answered. */
    readonly status?: number,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }

  /** Whether it is about one query, so that others are still worth asking. */
  get isAboutQuery(): boolean {
    return this.status !== undefined && [400, 413, 422, 500, 503].includes(this.status);
  }
}

export interface Call {
  method?: 'POST' | 'DELETE';
  query?: Record<string, string | number>;
  form?: Record<string, string | number>;
  json?: Json;
}

function parameters(values: Record<string, string | number>): URLSearchParams {
  return new URLSearchParams(Object.entries(values).map(([name, value]): [string, string] => [name, String(value)]));
}

/** Asks one configured server for JSON, with its credentials, and tries again after a temporary failure. */
export class Client {
  private readonly headers: Record<string, string>;

  constructor(
    private readonly source: Pick<TelemetryServer, 'url' | 'token' | 'username' | 'password' | 'headers' | 'timeout'>,
  ) {
    const { token, username, password = '', headers } = source;
    const basic = username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
    const authorization = token ? `Bearer ${token.trim()}` : basic;
    this.headers = { ...(authorization && { authorization }), ...headers };
  }

  async ask(path: string, call: Call = {}): Promise<Json> {
    const [body, ...more] = await this.askForStream(path, call);
    if (!body || more.length > 0) throw new ServerError(NOT_JSON, 200);
    return body;
  }

  /** For an answer that may be any number of JSON objects, one on each line. */
  async askForStream(path: string, call: Call = {}): Promise<Json[]> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.askOnce(path, call);
      } catch (error) {
        if (!(error instanceof ServerError) || attempt === TRIES || !RETRYABLE_STATUSES.has(error.status ?? 503))
          throw error;
        await sleep(Math.min(LONGEST_WAIT_MS, error.retryAfterMs || FIRST_WAIT_MS * 2 ** (attempt - 1)));
      }
    }
  }

  private async askOnce(path: string, { method, query = {}, form, json }: Call): Promise<Json[]> {
    const url = new URL(this.source.url);
    if (path !== '') url.pathname = url.pathname.replace(/\/$/, '') + path;
    for (const [name, value] of parameters(query)) url.searchParams.set(name, value);
    let response: Response;
    let text = '';
    try {
      response = await fetch(url, {
        method: method ?? (form || json ? 'POST' : 'GET'),
        headers: { ...this.headers, ...(json && { 'content-type': 'application/json' }) },
        body: form ? parameters(form) : json && JSON.stringify(json),
        // Following one would let a server, and not the settings, choose where the credentials go.
        redirect: 'manual',
        signal: AbortSignal.timeout(this.source.timeout),
      });
      for await (const chunk of decodeText(response.body ?? [])) {
        text += chunk;
        checkDocumentSize(text.length);
      }
    } catch (error) {
      if (error instanceof InputError)
        throw new ServerError('its answer is over 256 MiB, which is too many samples', 413);
      // The error's own message can quote a header.
      const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
      throw new ServerError(
        name === 'TimeoutError' ? 'it did not answer in time' : `it cannot be reached (${cause?.code ?? name})`,
      );
    }
    const body = parseJson(text);
    const parts = body === undefined ? text.split('\n').filter(Boolean).map(parseJson) : [body];
    if (response.ok && parts.every(isObject)) return parts;
    throw new ServerError(
      this.explain(response.status, objectOf(body), text),
      response.status,
      Number(response.headers.get('retry-after')) * 1000,
    );
  }

  private explain(status: number, body: Json, text: string): string {
    if (status < 300) return NOT_JSON;
    if (status < 400) return `it redirects (HTTP ${status}). Set url to the final address`;
    if (status === 401 || status === 403) return `it refused the credentials (HTTP ${status})`;
    const error = objectOf(body.error);
    const said =
      objectOf(listOf(error.root_cause)[0] ?? error).reason ??
      error.message ??
      body.error ??
      objectsOf(body.errors)[0]?.msg;
    const { token, password, headers } = this.source;
    const secrets = [token, password, ...Object.values(headers)].filter(
      (secret): secret is string => (secret?.length ?? 0) > 5,
    );
    const safe = secrets.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), textOf(said) ?? text.trim());
    return `it answered HTTP ${status}: ${quoted(safe, 200)}`;
  }
}
