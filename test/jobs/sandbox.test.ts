import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { ChildCommand } from 'bullmq';
import { expect, onTestFinished, test } from 'vitest';
import { SANDBOX } from '../../src/jobs/workers.js';

const BULLMQ_CHILD = join(dirname(createRequire(import.meta.url).resolve('bullmq')), 'classes', 'main.js');
/** What a child meets when its parent is killed and it writes before it next reads. Only its first message arrives. */
const BROKEN_PIPE = `const { send } = process;
  process.send = (...first) => {
    process.send = (_, done) => process.nextTick(done, new Error('write EPIPE'));
    send.apply(process, first);
  };`;

test('a child process that cannot reach its parent ends', async () => {
  const child = fork(BULLMQ_CHILD, { execArgv: ['--import', `data:text/javascript,${BROKEN_PIPE}`] });
  onTestFinished(() => void child.kill('SIGKILL'));
  child.send({ cmd: ChildCommand.Init, value: SANDBOX.href });
  await once(child, 'message');
  child.send({ cmd: ChildCommand.Start, job: { name: 'rank', data: '{"input":"{}"}', opts: {} } });
  expect(await once(child, 'exit', { signal: AbortSignal.timeout(20_000) })).toEqual([1, null]);
});
