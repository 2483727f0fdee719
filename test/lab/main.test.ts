import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startRecorder } from '../recorder/support.js';
import { ROOT, scratch } from '../support/paths.js';
import { end } from '../support/processes.js';

/** The lab's processes are those whose program is in its temporary folder. */
function processesUnder(dir: string) {
  return execFileSync('ps', ['-Awwo', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(`${dir}/faultline-shop-`));
}

async function start(args: string[], ready: string) {
  const temporary = scratch();
  const child = spawn(process.execPath, ['--import', 'tsx', ...args], {
    cwd: ROOT,
    // With this token alone, a bot that read the user's settings would refuse to start.
    env: { PATH: process.env.PATH, TMPDIR: temporary, SLACK_APP_TOKEN: 'xapp-unused' },
  });
  onTestFinished(async () => void (await end(child, 'SIGTERM')));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const says = (text: string) => vi.waitFor(() => expect(output).toContain(text), { timeout: 200_000, interval: 200 });
  await says(ready);
  expect(processesUnder(temporary)).toHaveLength(8);
  return { child, says, temporary };
}

it('takes commands at its prompt, and leaves nothing behind', { timeout: 300_000 }, async () => {
  const { child, says, temporary } = await start(['lab/main.ts', '--port', '0'], 'lab> ');
  child.stdin.write('break cart fire\nbreak cart crash-loop\n');
  await says('There is no fault "fire"');
  await says('Broke cart');
  child.stdin.write('quit\n');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(processesUnder(temporary)).toEqual([]);
  expect(readdirSync(temporary).filter((name) => /^faultline-(lab|shop)-/.test(name))).toEqual([]);
});

it('leaves no service running even if it is killed', async () => {
  const { url, stop } = await startRecorder(scratch());
  onTestFinished(stop);
  const shopAlone = `await (await import('./lab/shop.ts')).Shop.open('${url}'); console.log('The shop is', 'open');`;
  const { child, temporary } = await start(['--input-type=module', '--eval', shopAlone], 'The shop is open');
  child.kill('SIGKILL');
  await vi.waitFor(() => expect(processesUnder(temporary)).toEqual([]), { timeout: 30_000, interval: 200 });
});
