/** One process of the shop. Its argument says which service it is. */

// First, since the SDK has to be there when `node:http` is loaded.
import './telemetry.js';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { context } from '@opentelemetry/api';
import { getRPCMetadata } from '@opentelemetry/core';
import { LOOPBACK } from '../protocol.js';
import { type Answer, CallError, request } from '../request.js';
import { currencyOf, openSession, startUpkeep } from './internals.js';
import { self } from './launch.js';
import { ROUTES } from './routes.js';
import { log, stackOf, stopTelemetry } from './telemetry.js';

async function answerTo({ url = '', headers }: IncomingMessage): Promise<[status: number, Answer]> {
  const routes = ROUTES[self.service];
  if (!Object.hasOwn(routes, url)) return [404, {}];
  Object.assign(getRPCMetadata(context.active()) ?? {}, { route: url });
  if (self.defect === 'early-return') return [200, {}];
  const customer = Number(headers['x-customer']);
  try {
    openSession(customer);
    const answer = await routes[url]({
      customer,
      currency: currencyOf(customer),
      call: (service, path) => request(self.ports, service, path, customer),
    });
    return [200, answer];
  } catch (error) {
    log('ERROR', error instanceof CallError ? error.message : `GET ${url} failed: ${stackOf(error as Error)}`);
    return [error instanceof CallError ? 502 : 500, {}];
  }
}

async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const [status, answer] = await answerTo(incoming);
  // Callers then reconnect, and the proxy gives them the new version.
  if (!server.listening) response.setHeader('connection', 'close');
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
}

async function exit(status: number): Promise<void> {
  await stopTelemetry();
  process.exit(status);
}

const server = createServer(handle).listen(0, LOOPBACK, () => {
  log('INFO', `Version ${self.version} is ready`);
  startUpkeep();
  process.send?.((server.address() as AddressInfo).port);
});

process.on('SIGTERM', () => {
  log('INFO', 'Shutting down');
  server.close(() => exit(0));
});
process.on('uncaughtException', (error) => {
  log('FATAL', stackOf(error));
  server.close().closeAllConnections();
  void exit(1);
});
