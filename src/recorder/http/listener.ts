/** The recorder's own port. */
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { TlsOptions } from 'node:tls';
import { InputError } from '../../common/input-error.js';
import { Refusal } from '../refusal.js';
import type { RecorderSettings } from '../settings.js';
import { sendRefusal } from './replies.js';
import type { Routes } from './routes.js';

export type Listen = NonNullable<RecorderSettings['listen']>;

/** Node's own five seconds is just how often SDKs send, so their requests would meet a closing connection. */
export const KEEP_ALIVE_MS = 75_000;

export async function tlsOptions(tls: NonNullable<Listen['tls']>): Promise<TlsOptions> {
  const [cert, key, ca] = await Promise.all([tls.cert, tls.key, tls.clientCa].map((path) => path && readFile(path)));
  return { cert, key, ...(ca && { ca, requestCert: true, rejectUnauthorized: true }) };
}

export async function serverFor(tls: Listen['tls'], listener: RequestListener): Promise<Server> {
  return tls ? createSecureServer(await tlsOptions(tls), listener) : createServer(listener);
}

/** An exporter that speaks gRPC to a port for HTTP never gets as far as a request, and would otherwise go unseen. */
export function noticeGrpc(server: Server, routes: Routes): void {
  server.on('connection', (socket) =>
    socket.on('close', () => {
      if ((socket.errored as NodeJS.ErrnoException | null)?.code === 'HPE_PAUSED_H2_UPGRADE')
        routes.refused(
          new Refusal('encoding', 'gRPC came to the port for HTTP. Send it to --grpc-port, 4317 by default.'),
        );
    }),
  );
}

/** A port with the recorder's routes and nothing else, which is what makes it fit for other machines. */
export async function listen({ host, port, tls }: Listen, routes: Routes): Promise<Server> {
  const objection = routes.access.objectionTo(host, tls !== undefined);
  if (objection) throw new InputError(objection);
  const handle = routes.handlerOn(host, tls !== undefined);
  try {
    const server = await serverFor(tls, (request, response) => {
      if (!handle(request, response)) sendRefusal(response, routes.unknownPath(request));
    });
    server.keepAliveTimeout = KEEP_ALIVE_MS;
    noticeGrpc(server, routes);
    await once(server.listen(port, host), 'listening');
    return server;
  } catch (cause) {
    throw new InputError(`The recorder cannot listen on ${host}:${port}: ${(cause as Error).message}.`, { cause });
  }
}
