/** Who this process is, and the two things that a container would give it: a resolver and a folder called `/app`. */
import dns from 'node:dns';
import { type Condition, type Launch, LOOPBACK } from '../protocol.js';

type Found = (...answer: unknown[]) => void;

export const self: Launch = JSON.parse(process.argv[2]);
process.on('message', (condition: Condition) => Object.assign(self, condition));

// Every name is loopback, so nothing that a service sends can leave this machine.
Object.assign(dns, {
  lookup(_name: string, ...rest: [Found] | [dns.LookupOptions, Found]): void {
    const [options, found] = rest.length === 1 ? [undefined, ...rest] : rest;
    process.nextTick(found, null, ...(options?.all ? [[{ address: LOOPBACK, family: 4 }]] : [LOOPBACK, 4]));
  },
});

Error.prepareStackTrace = (error, frames) =>
  self.folders.reduce(
    (stack, folder) => stack.replaceAll(folder, '/app'),
    [String(error), ...frames.map((frame) => `    at ${frame}`)].join('\n'),
  );
