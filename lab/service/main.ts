/** One Express process of the shop. Its argument says which service it is. OpenTelemetry is loaded before it. */
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { trace } from '@opentelemetry/api';
import express, { type ErrorRequestHandler } from 'express';
import { LOOPBACK } from '../protocol.js';
import { log, Refusal } from './clients.js';
import { self } from './launch.js';
import { ROUTES } from './routes.js';

/** The network balances connections and not requests, so at this little traffic one replica would get them all. */
const RECONNECT_SHARE = 0.3;
/** For the SDK, which sends what it holds on the same signal. */
const LAST_EXPORT_MS = 3000;

const answerError: ErrorRequestHandler = (err, _request, response, _next) => {
  if (!(err instanceof Refusal)) log.error({ err }, 'request failed');
  response.status(err instanceof Refusal ? err.status : 500).json({});
};

const app = express();
ROUTES[self.service](app);
app.use(answerError);

const server = createServer((request, response) => {
  const { 'x-region': region, 'x-tenant': tenant } = request.headers;
  trace.getActiveSpan()?.setAttributes({ 'app.region': region, 'app.tenant': tenant });
  if (self.draining || Math.random() < RECONNECT_SHARE) response.setHeader('connection', 'close');
  app(request, response);
}).listen(0, LOOPBACK, () => {
  log.info('listening');
  process.send?.((server.address() as AddressInfo).port);
});

process.on('SIGTERM', () => setTimeout(() => process.exit(), LAST_EXPORT_MS));
