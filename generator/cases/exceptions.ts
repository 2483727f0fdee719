/** The exceptions that the shop's code throws, and how Node prints one. */
import type { Part } from './shop.js';
import type { Exception } from './world.js';

const TICK = 'process.processTicksAndRejections (node:internal/process/task_queues:95:5)';

export function exception(type: string, message: string, ...frames: string[]): Exception {
  return { type, message, frames: [...frames, TICK] };
}

export function stackOf({ type, message, frames }: Exception): string {
  return [`${type}: ${message}`, ...frames.map((frame) => `    at ${frame}`)].join('\n');
}

export function refusal({ address, port }: Part): Exception {
  const frames = ['TCPConnectWrap.afterConnect [as oncomplete] (node:net:1611:16)'];
  return { type: 'Error', message: `connect ECONNREFUSED ${address}:${port}`, frames };
}

export function badAnswer(status: number): Exception {
  return exception('Error', `upstream answered ${status}`, 'call (/app/src/http.js:31:11)');
}

export const TIMEOUT = exception(
  'TimeoutError',
  'The operation was aborted due to timeout',
  'call (/app/src/http.js:24:20)',
);

/** Thrown now and then on the best of days. */
export const EVERYDAY = exception('Error', 'aborted', 'abortIncoming (node:_http_server:796:17)');

export const MISSING_FIELD = exception(
  'TypeError',
  "Cannot read properties of undefined (reading 'amount')",
  'applyDiscount (/app/src/discounts.js:48:31)',
  'handle (/app/src/routes.js:112:18)',
);
