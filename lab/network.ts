/**
 * The shop's network, which does what a cluster's does: one steady port for each name, with connections shared among
 * whatever is behind it, and refused if nothing is. It has its own process, so that only a fault delays it.
 */
import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK, type RouteChange } from './protocol.js';

interface Route extends Required<RouteChange> {
  server: Server;
  connections: number;
}

const routes = new Map<number, Route>();

function relay(caller: Socket, route: Route): void {
  const port = route.targets[route.connections++ % route.targets.length];
  const callee = connect({ host: LOOPBACK, port, noDelay: true });
  async function* hold(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      if (route.delayMs) await sleep(route.delayMs * (0.8 + 0.4 * Math.random()));
      yield chunk;
    }
  }
  // Only the answer's direction may end the caller's connection: the callee can hang up while an answer is held.
  caller.on('close', () => callee.destroy()).pipe(callee);
  pipeline(callee, hold, caller, (error) => error && caller.destroy());
}

async function change(wanted: RouteChange): Promise<void> {
  const route: Route = routes.get(wanted.port) ?? {
    port: wanted.port,
    targets: [],
    delayMs: 0,
    connections: 0,
    server: createServer({ noDelay: true }, (caller) => relay(caller, route)),
  };
  routes.set(route.port, Object.assign(route, wanted));
  const { server, targets, port } = route;
  if (targets.length === 0) server.close();
  else if (!server.listening) await once(server.listen(port, LOOPBACK), 'listening');
}

let changes = Promise.resolve();
process.on('message', (wanted: RouteChange) => {
  changes = changes.then(() => change(wanted));
});
process.send?.(0);
