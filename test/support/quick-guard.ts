/** Fails a quick test that starts a process, a server or a worker thread. Threads run from dist/, which may be absent. */
import childProcess from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { Server } from 'node:net';
import workerThreads from 'node:worker_threads';
import { afterAll } from 'vitest';

let refusal: Error | undefined;

function refuse(what: string) {
  return function refused(): never {
    refusal = new Error(`A quick test may not start ${what}. Import test/support/slow.js in this test file.`);
    throw refusal;
  };
}

for (const name of ['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork']) {
  Object.assign(childProcess, { [name]: refuse('a process') });
}
Object.assign(workerThreads, { Worker: refuse('a worker thread') });
Server.prototype.listen = refuse('a server');
syncBuiltinESMExports();

// The product may have caught the error and gone on, and the test may then have passed for the wrong reason.
afterAll(() => {
  if (refusal) throw refusal;
});
