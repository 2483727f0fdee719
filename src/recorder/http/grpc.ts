/**
 * OTLP over gRPC. An export is one HTTP/2 request whose body is five bytes and then what OTLP over HTTP would send.
 * So it is served here on Node's own HTTP/2, with the same tokens, limits and queue, and is unpacked on the same thread.
 */
import { once } from 'node:events';
import {
  createSecureServer,
  createServer,
  type Http2ServerRequest,
  type Http2ServerResponse,
  type ServerHttp2Session,
} from 'node:http2';
import type { AddressInfo } from 'node:net';
import { InputError } from '../../common/input-error.js';
import type { OtlpKind } from '../payload.js';
import { Refusal } from '../refusal.js';
import { withBody } from './body.js';
import { codecNamed } from './formats.js';
import { type Listen, tlsOptions } from './listener.js';
import { otlpAnswer, rpcCodeOf } from './replies.js';
import type { Routes } from './routes.js';

const METHODS = new Map<string, OtlpKind>([
  ['/opentelemetry.proto.collector.trace.v1.TraceService/Export', 'traces'],
  ['/opentelemetry.proto.collector.metrics.v1.MetricsService/Export', 'metrics'],
  ['/opentelemetry.proto.collector.logs.v1.LogsService/Export', 'logs'],
]);
const HEADERS = { 'content-type': 'application/grpc', 'grpc-accept-encoding': 'gzip,deflate' };
/** Before each message: whether it is compressed, and its length. */
const PREFIX_BYTES = 5;
/** How much a sender may have on its way. With HTTP/2's own 64 KiB, a distant one would mostly wait. */
const WINDOW_BYTES = 2 ** 20;
const HTTP2 = { settings: { initialWindowSize: WINDOW_BYTES, maxConcurrentStreams: 100 } };

function framed(message: Uint8Array): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

async function receive(request: Http2ServerRequest, response: Http2ServerResponse, routes: Routes): Promise<void> {
  const kind = METHODS.get(request.url);
  if (!kind) throw routes.nothingAt(request);
  const recorder = routes.destination.recorder();
  const sender = routes.access.admit(request, new URLSearchParams(), kind);
  const codec = codecNamed(request.headers['grpc-encoding']?.toString());
  if (request.stream.session) recorder.noteConnection(request.stream.session);
  await withBody(request, routes.settings.limits.body, recorder, async (frame) => {
    sender.spend(frame.length);
    if (frame.length < PREFIX_BYTES || new DataView(frame.buffer).getUint32(1) !== frame.length - PREFIX_BYTES)
      throw new Refusal('invalid', 'The body is not one whole gRPC message.');
    const outcome = await recorder.take({
      kind,
      ...sender.origin(request, 'OTLP over gRPC'),
      protobuf: true,
      body: frame.subarray(PREFIX_BYTES),
      codec: frame[0] === 1 ? codec : undefined,
    });
    response.addTrailers({ 'grpc-status': 0 });
    response.writeHead(200, HEADERS).end(framed(otlpAnswer(outcome)));
  });
}

/** gRPC's failures are headers with no body. */
function refuse({ stream }: Http2ServerRequest, refusal: Refusal): void {
  if (stream.destroyed || stream.headersSent) return;
  const status = {
    'grpc-status': rpcCodeOf(refusal),
    'grpc-message': encodeURIComponent(String(Buffer.from(refusal.message))),
  };
  stream.respond({ ':status': 200, ...HEADERS, ...status }, { endStream: true });
}

export async function listenForGrpc(
  { host, port, tls }: Listen,
  routes: Routes,
): Promise<{ port: number; close(): void }> {
  const objection = routes.access.objectionTo(host, tls !== undefined);
  const server = tls ? createSecureServer({ ...HTTP2, ...(await tlsOptions(tls)) }) : createServer(HTTP2);
  const sessions = new Set<ServerHttp2Session>();
  server.on('session', (session: ServerHttp2Session) => {
    sessions.add(session.once('close', () => sessions.delete(session)));
    session.setLocalWindowSize(WINDOW_BYTES);
  });
  server.on('sessionError', ({ code }: NodeJS.ErrnoException) => {
    if (code === 'ERR_HTTP2_ERROR')
      routes.refused(new Refusal('encoding', 'Something other than gRPC came to --grpc-port. HTTP goes to --port.'));
  });
  server.on('request', (request: Http2ServerRequest, response: Http2ServerResponse) => {
    const work = objection ? Promise.reject(new Refusal('forbidden', objection)) : receive(request, response, routes);
    work.catch((error) => refuse(request.resume(), routes.refused(error)));
  });
  await once(server.listen(port, host), 'listening').catch(({ code, message }: NodeJS.ErrnoException) => {
    const cause = code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${message})`;
    throw new InputError(`Port ${port} ${cause}, so nothing can be sent this way. Choose another with --grpc-port.`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    close(): void {
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}
