import { once } from 'node:events';
import { Agent, get, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { LOOPBACK, type Ports, type ServiceName } from './protocol.js';

const TIMEOUT_MS = 5000;

export type Answer = Record<string, unknown>;

/** Services go by name, as they would in a cluster, and every name resolves to loopback. */
const agent = new Agent({ keepAlive: true, family: 4, lookup: (_name, _options, found) => found(null, LOOPBACK, 4) });

export class CallError extends Error {}

export async function request(ports: Ports, service: ServiceName, path: string, customer: number): Promise<Answer> {
  try {
    const sent = get({
      host: service,
      port: ports[service],
      path,
      agent,
      headers: { 'x-customer': customer },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const answer = (await json(response)) as Answer;
    if (response.statusCode !== 200) throw new Error(`status ${response.statusCode}`);
    return answer;
  } catch (cause) {
    throw new CallError(`GET ${service}${path} failed: ${(cause as Error).message}`, { cause });
  }
}
