/** Requests and answers of the practice channel, which serves this machine only. */
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Exchange, RouteTable } from '../common/router.js';
import { Refusal } from './refusal.js';

export const MAX_FILE_BYTES = 256 * 2 ** 20;
export const MAX_JSON_BYTES = 2 ** 20;

const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const LOOPBACK_PEER = /^(::1$|(::ffff:)?127\.)/;

/**
 * Nobody signs in to the practice channel, so it answers only this machine. The host name stops a site that points
 * its own name at 127.0.0.1, and the origin stops another page in the same browser.
 */
export function isLocal(request: IncomingMessage): boolean {
  const { host = '', origin } = request.headers;
  return (
    LOOPBACK_PEER.test(request.socket.remoteAddress ?? '') &&
    LOOPBACK_HOST.test(host) &&
    (origin === undefined || origin === `http://${host}`)
  );
}

/** The same routes, for this machine only, and answering with whatever they throw. */
export function guarded(url: string, routes: RouteTable): RouteTable {
  const guard = (handle: RouteTable[string]) => async (exchange: Exchange) => {
    const { request, response } = exchange;
    try {
      if (isLocal(request)) await handle(exchange);
      else sendText(response, 403, `The practice channel answers only at ${url}.`);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else sendText(response, error instanceof Refusal ? 400 : 500, (error as Error).message);
    }
  };
  return Object.fromEntries(Object.entries(routes).map(([path, handle]) => [path, guard(handle)]));
}

export async function readBody(request: IncomingMessage, most: number): Promise<Buffer> {
  const tooLarge = new Refusal('too_large', [`The practice channel takes at most ${most / 2 ** 20} MiB at once.`]);
  if (Number(request.headers['content-length']) > most) throw tooLarge;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size > most) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal('invalid_json');
  }
}

export function send(
  response: ServerResponse,
  status: number,
  type: string,
  body: string | Uint8Array,
  headers: OutgoingHttpHeaders = {},
): void {
  response.writeHead(status, {
    'content-type': type,
    'x-content-type-options': 'nosniff',
    'cross-origin-resource-policy': 'same-origin',
    ...headers,
  });
  response.end(body);
}

export function sendText(response: ServerResponse, status: number, text: string): void {
  send(response, status, 'text/plain; charset=utf-8', text);
}

export function sendJson(response: ServerResponse, status: number, body: object, headers?: OutgoingHttpHeaders): void {
  send(response, status, 'application/json; charset=utf-8', JSON.stringify(body), headers);
}
