import type { Operation, Runtime, Service } from './fleet.js';
import { capitalized } from './names.js';
import type { Random } from './random.js';

/** `bug` and `memory` come with a fault; `background` is the failure that a service has now and then anyway. */
export type Failure = 'bug' | 'memory' | 'background';

const ERRORS: Record<Runtime, Record<Failure, string>> = {
  java: {
    bug: 'java.lang.NullPointerException: Cannot invoke "String.length()" because "region" is null',
    memory: 'java.lang.OutOfMemoryError: Java heap space',
    background: 'java.net.SocketException: Connection reset',
  },
  node: {
    bug: "TypeError: Cannot read properties of undefined (reading 'region')",
    memory: 'RangeError: Array buffer allocation failed',
    background: 'Error: read ECONNRESET',
  },
  python: {
    bug: "KeyError: 'region'",
    memory: 'MemoryError: Unable to allocate 64.0 MiB for an array',
    background: 'ConnectionResetError: [Errno 104] Connection reset by peer',
  },
  go: {
    bug: 'panic: runtime error: invalid memory address or nil pointer dereference',
    memory: 'panic: bytes.Buffer: too large',
    background: 'panic: net/http: abort Handler',
  },
};

/** Where each failure is thrown: a module, a function and a line. */
const SITES: Record<Failure, [string, string, number]> = {
  bug: ['rules', 'resolve', 88],
  memory: ['cache', 'remember', 41],
  background: ['codec', 'decode', 133],
};

export function stackTrace(random: Random, { runtime, topic }: Service, failure: Failure): string {
  const error = ERRORS[runtime][failure];
  const [module, method, line] = SITES[failure];
  const type = capitalized(module);
  switch (runtime) {
    case 'java':
      return `${error}
\tat com.example.${topic}.${type}.${method}(${type}.java:${line})
\tat com.example.${topic}.Handler.handle(Handler.java:57)
\tat io.grpc.stub.ServerCalls$UnaryServerCallHandler$UnaryServerCallListener.onHalfClose(ServerCalls.java:182)
\tat java.base/java.lang.Thread.run(Thread.java:840)`;
    case 'node':
      return `${error}
    at ${type}.${method} (/app/${topic}/${module}.js:${line}:19)
    at handle (/app/${topic}/handler.js:57:24)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)`;
    case 'python':
      return `Traceback (most recent call last):
  File "/app/${topic}/handler.py", line 57, in handle
    result = ${module}.${method}(request)
  File "/app/${topic}/${module}.py", line ${line}, in ${method}
    return build(request)
${error}`;
    case 'go':
      return `${error}

goroutine ${random.integer(20, 9000)} [running]:
example.com/${topic}/${module}.${capitalized(method)}(0xc000${random.hex().slice(2)})
\t/src/${topic}/${module}/${module}.go:${line} +0x1d4
main.(*server).handle(0xc000${random.hex().slice(2)})
\t/src/${topic}/main.go:57 +0x8b`;
  }
}

/** The line that an operation writes once its work is done, so that an early return leaves it out. */
export function routineLine(random: Random, { service, name }: Operation, durationMs: number): string {
  const took = Math.round(durationMs);
  switch (service.runtime) {
    case 'java':
      return `Completed ${name} for customer ${random.integer(1000, 9999)} in ${took} ms`;
    case 'node':
      return `${name} 200 ${took}ms`;
    case 'python':
      return `served ${name} with ${random.integer(1, 24)} records`;
    case 'go':
      return `finished call method=${name} code=OK duration=${took}ms`;
  }
}

/** A warning that sounds worrying and means nothing. */
export function grumble(random: Random): string {
  return random.pick([
    `cache miss for key item:${random.integer(1, 9999)}, loading from source`,
    `client 10.4.${random.integer(0, 9)}.${random.integer(2, 250)} uses a deprecated API version`,
    `token expires in ${random.integer(5, 59)} s, refreshing`,
  ]);
}
