/** The access logs of AWS's load balancers, which name the service behind them. */
import { requestIn } from '../../engine/logs/access-log.js';
import type { TimeReader } from '../time.js';
import type { LogEvent } from './event.js';

/** The protocol, which a Classic one leaves out; the time; the balancer; the client; and the target. */
const START =
  /^(?:(?:https?|h2|grpcs|wss?) |tls 2\.0 )?(\d{4}-\d\d-\d\dT[\d:.]+)Z? ((?:(?:app|net)\/)?([\w-]+)\S* (?:\w+ )?\S+:\d+ (\S+:\d+|-) -?\d)/;
/** Kubernetes's controller names a target group `k8s-NAMESPACE-SERVICE-HASH`. */
const KUBERNETES_GROUP = /^k8s-\w+-(\w+)-[\da-f]{10}$/;

export function loadBalancerEvent(line: string, times: TimeReader): LogEvent | undefined {
  // Every line of every log comes by, and few have a quoted request.
  const match = line.includes('"') || line.startsWith('tls ') ? START.exec(line) : null;
  if (!match) return undefined;
  const [whole, time, fields, balancer, target] = match;
  const message = line.slice(whole.length - fields.length);
  const request = requestIn(message, null);
  const group = request?.upstream?.replace(KUBERNETES_GROUP, '$1');
  return {
    time: times.read(`${time}Z`),
    message,
    guess: group ?? balancer,
    instance: target === '-' ? undefined : target,
    attributes: request
      ? {
          'http.request.method': request.method,
          'url.path': request.path,
          'http.response.status_code': request.status,
          duration_ms: request.durationMs ?? undefined,
          upstream: group,
        }
      : undefined,
  };
}
