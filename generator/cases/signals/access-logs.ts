/** Access logs of a proxy beside each service, as import stores them: with the line's timestamp taken out. */
import type { Call, Outcome } from '../play.js';
import type { Instance } from '../world.js';
import type { Sink } from './sink.js';
import { pathOf } from './traces.js';

export function writeAccessLogs(sink: Sink, calls: Call[]): void {
  const { signals, random, shop } = sink.world;
  if (!signals.includes('nginx') && !signals.includes('envoy')) return;
  const write = (call: Call, sender: Instance, { time, ms, status }: Outcome, upstream: string): void => {
    const request = `"${call.operation.verb} ${pathOf(call)} HTTP/1.1"`;
    const bytes = status === 200 ? random.integer(300, 4000) : 91;
    const agent = call.caller ? 'node' : 'Mozilla/5.0';
    const id = random.hex(32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    const timing = `${Math.round(ms)} ${status ? Math.floor(ms) : '-'}`;
    const authority = `${call.part.address}:${call.part.port}`;
    const message = signals.includes('nginx')
      ? `10.0.${random.integer(1, 4)}.${random.integer(2, 250)} - - ${request} ${status} ${bytes} "-" "${agent}" ${(ms / 1000).toFixed(3)}`
      : `${request} ${status ?? 503} ${status ? '-' : 'UF'} 0 ${bytes} ${timing} "-" "${agent}" "${id}" "${authority}" "${upstream}"`;
    sink.add('logs', { time: time + ms, service: sender.service.name, message }, sender);
  };
  for (const call of calls) {
    const { instance, caller, server, part } = call;
    if (part.kind !== 'service' || call.operation === shop.consume) continue;
    if (instance && server) write(call, instance, server, `127.0.0.1:${part.port}`);
    if (caller && signals.includes('envoy'))
      write(call, caller, call.client, `10.1.0.${10 + shop.services.indexOf(part)}:${part.port}`);
  }
}
