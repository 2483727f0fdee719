import { type ChildProcess, execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratch } from './paths.js';

const POSTGRES_HOME = '/usr/lib/postgresql';
const NOBODY = 65_534;

function present(name: string, found: boolean) {
  if (!found) console.warn(`Skipping the tests that need ${name}: it is not installed.`);
  return found;
}

export const hasRedis = () => present('redis-server', spawnSync('redis-server', ['--version']).status === 0);
export const hasPostgres = () => present('PostgreSQL', existsSync(POSTGRES_HOME));

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Resolves, with all of the output so far, once a process has printed something that matches. */
export function printed(child: ChildProcess, pattern: RegExp) {
  return new Promise<string>((resolve, reject) => {
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', (chunk) => {
        output += chunk;
        if (pattern.test(output)) resolve(output);
      });
    }
    child.once('close', () => reject(new Error(`It ended without printing ${pattern}:\n${output}`)));
  });
}

/** Gives the exit status, or null if the signal ended it. */
export async function end(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.exitCode === null && child.signalCode === null) {
    child.kill(signal);
    await once(child, 'exit');
  }
  return child.exitCode;
}

export async function startRedis(wantedPort?: number) {
  const port = wantedPort ?? (await freePort());
  const child = spawn('redis-server', ['--port', String(port), '--bind', '127.0.0.1', '--save', ''], {
    cwd: scratch(),
  });
  await printed(child, /Ready to accept/);
  return { port, url: `redis://127.0.0.1:${port}`, stop: () => end(child, 'SIGKILL') };
}

export async function startPostgres() {
  const bin = join(POSTGRES_HOME, readdirSync(POSTGRES_HOME).sort().at(-1)!, 'bin');
  const cwd = scratch();
  chmodSync(cwd, 0o777);
  // PostgreSQL refuses to run as root.
  const options = { cwd, ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }) };
  const initial = ['-D', 'data', '-U', 'faultline', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(join(bin, 'initdb'), initial, options);
  const port = await freePort();
  const child = spawn(
    join(bin, 'postgres'),
    ['-D', 'data', '-F', '-h', '127.0.0.1', '-p', String(port), '-k', ''],
    options,
  );
  await printed(child, /ready to accept/);
  return { url: `postgres://faultline@127.0.0.1:${port}/postgres`, stop: () => end(child, 'SIGQUIT') };
}
