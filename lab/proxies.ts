/** The shop's network: a TCP proxy before each service. It has its own process, so that only a fault delays it. */
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK, type ProxyChange, SERVICES } from './protocol.js';

type Route = Omit<ProxyChange, 'service'>;

function relay(caller: Socket, route: Route): void {
  if (!route.port) return void caller.destroy();
  const callee = connect({ host: LOOPBACK, port: route.port, noDelay: true });
  async function* hold(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      if (route.delayMs) await sleep(route.delayMs * (0.8 + 0.4 * Math.random()));
      yield chunk;
    }
  }
  const hangUp = (error: Error | null): void => {
    if (error) for (const socket of [caller, callee]) socket.destroy();
  };
  pipeline(caller, callee, hangUp);
  pipeline(callee, hold, caller, hangUp);
}

const routes = Object.fromEntries(SERVICES.map((service): [string, Route] => [service, {}]));

async function listen(service: string): Promise<[string, number]> {
  const server = createServer({ noDelay: true }, (caller) => relay(caller, routes[service]));
  await once(server.listen(0, LOOPBACK), 'listening');
  return [service, (server.address() as AddressInfo).port];
}

process.on('disconnect', () => process.exit());
process.on('message', ({ service, ...change }: ProxyChange) => Object.assign(routes[service], change));
void Promise.all(SERVICES.map(listen)).then((ports) => process.send?.(Object.fromEntries(ports)));
