/** Real servers on loopback, for tests and benchmarks. */
import { execFile, type SpawnOptions, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { end, printed } from './processes.js';

export { end, printed };

const POSTGRES_HOME = '/usr/lib/postgresql';
const NOBODY = 65_534;

/** A program on PATH or in the `bin` of a folder that FAULTLINE_TEST_SERVERS lists, or undefined, with a line saying so. */
export function program(name: string) {
  const listed = (variable: string) => process.env[variable]?.split(delimiter).filter(Boolean) ?? [];
  const folders = [...listed('PATH'), ...listed('FAULTLINE_TEST_SERVERS').map((home) => join(home, 'bin'))];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!found) console.warn(`Skipping what needs ${name}: it is not on PATH or under FAULTLINE_TEST_SERVERS.`);
  return found;
}

export const hasRedis = () => program('redis-server') !== undefined;

export function hasPostgres() {
  if (!existsSync(POSTGRES_HOME)) console.warn('Skipping what needs PostgreSQL: it is not installed.');
  return existsSync(POSTGRES_HOME);
}

/** From below the ports that the system gives to outgoing connections, any of which could take it before it is used. */
export async function freePort(): Promise<number> {
  const port = randomInt(10_000, 30_000);
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await new Promise((resolve) => server.close(resolve));
  return port;
}

const serverFolder = () => mkdtempSync(join(tmpdir(), 'faultline-server-'));

/** `crash` is the signal that ends it with no chance to save anything. `stop` also removes its folder. */
async function supervised(command: string[], options: SpawnOptions, ready: RegExp, crash: NodeJS.Signals) {
  const begin = () => spawn(command[0], command.slice(1), options);
  let child = begin();
  await printed(child, ready);
  return {
    pid: () => child.pid,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    crash: () => end(child, crash),
    async restart(downMs = 0) {
      await end(child, crash);
      await setTimeout(downMs);
      child = begin();
      await printed(child, ready);
    },
    async stop() {
      await end(child, crash);
      rmSync(String(options.cwd), { recursive: true, force: true });
    },
  };
}

/** It keeps nothing over a restart. `config` is lines of redis.conf, and `sentinel` lines make it a Sentinel. */
export async function startRedis({ server = 'redis-server', config = [] as string[] } = {}) {
  const [cwd, port] = [serverFolder(), await freePort()];
  const isSentinel = config.some((line) => line.startsWith('sentinel '));
  writeFileSync(join(cwd, 'conf'), [`port ${port}`, 'bind 127.0.0.1', 'save ""', ...config].join('\n'));
  const command = [program(server)!, 'conf', ...(isSentinel ? ['--sentinel'] : [])];
  const running = await supervised(command, { cwd }, /Ready to accept|\+monitor/, 'SIGKILL');
  return { ...running, port, url: `redis://127.0.0.1:${port}` };
}

export async function startPostgres() {
  const bin = join(POSTGRES_HOME, readdirSync(POSTGRES_HOME).sort().at(-1)!, 'bin');
  const cwd = serverFolder();
  chmodSync(cwd, 0o777);
  // PostgreSQL refuses to run as root.
  const options = { cwd, ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }) };
  const initial = ['-D', 'data', '-U', 'faultline', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(join(bin, 'initdb'), initial, options);
  const port = await freePort();
  const command = [join(bin, 'postgres'), '-D', 'data', '-F', '-h', '127.0.0.1', '-p', String(port), '-k', ''];
  const running = await supervised(command, options, /ready to accept/, 'SIGQUIT');
  return { ...running, url: `postgres://faultline@127.0.0.1:${port}/postgres` };
}
