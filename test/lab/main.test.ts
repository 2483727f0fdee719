import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { findInstalled } from '../../lab/installed.js';
import { startRecorder } from '../recorder/support.js';
import { ROOT, scratch } from '../support/paths.js';
import { end } from '../support/processes.js';

function livingProcesses() {
  return execFileSync('ps', ['-Ao', 'pid=,ppid=,stat='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => state && !state.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

async function start(args: string[], ready: string) {
  const temporary = scratch();
  // PostgreSQL may run as another user.
  chmodSync(temporary, 0o711);
  const child = spawn(process.execPath, ['--import', 'tsx', ...args], {
    cwd: ROOT,
    // With this token alone, a bot that read the user's settings would refuse to start.
    env: {
      PATH: process.env.PATH,
      FAULTLINE_LAB_PYTHON: process.env.FAULTLINE_LAB_PYTHON,
      TMPDIR: temporary,
      SLACK_APP_TOKEN: 'xapp-unused',
    },
  });
  onTestFinished(async () => void (await end(child, 'SIGTERM')));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const says = (text: string) => vi.waitFor(() => expect(output).toContain(text), { timeout: 200_000, interval: 200 });
  await says(ready);
  const started = livingProcesses().flatMap(({ pid, parent }) => (parent === child.pid ? pid : []));
  expect(started.length).toBeGreaterThan(9);
  const leftNothing = () =>
    vi.waitFor(() => expect(livingProcesses().filter(({ pid }) => started.includes(pid))).toEqual([]), {
      timeout: 30_000,
      interval: 200,
    });
  return { child, says, temporary, leftNothing };
}

it('takes commands at its prompt, and leaves nothing behind', { timeout: 300_000 }, async () => {
  const { child, says, temporary, leftNothing } = await start(['lab/main.ts', '--port', '0'], 'lab> ');
  child.stdin.write('break fire\nbreak slow-host\n');
  await says('There is no fault "fire"');
  await says('Broken: every process');
  child.stdin.write('quit\n');
  expect(await once(child, 'exit')).toEqual([0, null]);
  await leftNothing();
  expect(readdirSync(temporary).filter((name) => /^faultline-(lab|shop)-/.test(name))).toEqual([]);
});

it('leaves nothing running even if it is killed', async () => {
  const { url, stop } = await startRecorder(scratch());
  onTestFinished(stop);
  const shopAlone = `await (await import('./lab/shop.ts')).Shop.open('${url}', ${JSON.stringify(findInstalled())}); console.log('The shop is', 'open');`;
  const { child, leftNothing } = await start(['--input-type=module', '--eval', shopAlone], 'The shop is open');
  child.kill('SIGKILL');
  await leftNothing();
});
