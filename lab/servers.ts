/** nginx, PostgreSQL and Redis, each on loopback with its own log shipped to the recorder. */
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdir, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { printed } from '../test/support/processes.js';
import { freePort } from '../test/support/servers.js';
import type { Processes } from './processes.js';
import { LOOPBACK, PRODUCTS } from './protocol.js';
import type { Reporter } from './reporter.js';

const NOBODY = 65_534;

const SCHEMA = `
  CREATE TABLE products AS SELECT id, 'Product ' || id AS name FROM generate_series(1, ${PRODUCTS}) id;
  CREATE TABLE images AS SELECT id % ${PRODUCTS} AS product_id, id || '.jpg' AS url FROM generate_series(1, 20000) id;
  CREATE TABLE orders (id serial PRIMARY KEY, product integer)`;

export async function connectTo(port: number): Promise<pg.Client> {
  const client = new pg.Client({ host: LOOPBACK, port, user: 'shop', database: 'postgres', ssl: false });
  // The server may be stopped first, when the lab ends.
  client.on('error', () => {});
  await client.connect();
  return client;
}

export class Servers {
  constructor(
    private readonly processes: Processes,
    private readonly reporter: Reporter,
  ) {}

  /** Gives its port. */
  async postgres(program: string, name: string): Promise<number> {
    const cwd = join(this.processes.dir, name);
    await mkdir(cwd);
    // PostgreSQL refuses to run as root.
    const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
    if (user) await chown(cwd, user.uid, user.gid);
    const options = { cwd, env: { TZ: 'UTC', LC_ALL: 'C' }, ...user };
    const initdb = join(dirname(await realpath(program)), 'initdb');
    const making = this.processes.spawn(initdb, ['-D', 'data', '-U', 'shop', '-A', 'trust', '--no-sync'], options);
    await Promise.all([printed(making, /Success/), once(making, 'exit')]);
    const port = await freePort();
    const args = [
      '-D',
      join(cwd, 'data'),
      '-F',
      '-h',
      LOOPBACK,
      '-p',
      String(port),
      '-k',
      '',
      '-c',
      'log_lock_waits=on',
    ];
    const server = this.processes.spawn(program, args, options, 'SIGQUIT');
    await printed(server, /ready to accept/);
    this.reporter.follow(name, server.stderr);
    const client = await connectTo(port);
    await client.query(SCHEMA);
    await client.end();
    return port;
  }

  async redis(program: string, port: number): Promise<ChildProcess> {
    const server = this.processes.spawn(program, ['--bind', LOOPBACK, '--port', String(port), '--save', '']);
    await printed(server, /Ready to accept/);
    this.reporter.follow('redis', server.stdout);
    return server;
  }

  /** Gives the port that customers come to. */
  async nginx(program: string, upstream: number): Promise<number> {
    const { dir } = this.processes;
    const port = await freePort();
    const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`);
    const config = `
      daemon off; master_process off; pid nginx.pid; error_log stderr notice;
      events {}
      http {
        ${temporary.join(' ')}
        log_format timed '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
          '"$http_referer" "$http_user_agent" $request_time';
        access_log access.log timed;
        server { listen ${LOOPBACK}:${port}; location / { proxy_pass http://${LOOPBACK}:${upstream}; } }
      }`;
    await writeFile(join(dir, 'nginx.conf'), config);
    await writeFile(join(dir, 'access.log'), '');
    const server = this.processes.spawn(program, ['-p', dir, '-c', 'nginx.conf', '-e', 'stderr'], {
      env: { TZ: 'UTC' },
    });
    // It says this once it has its port.
    await printed(server, /event method/);
    this.reporter.follow('nginx', server.stderr);
    // nginx cannot open a socket as its access log, and a child's output is one.
    const tail = this.processes.spawn('tail', ['-f', join(dir, 'access.log')], { env: { PATH: process.env.PATH } });
    this.reporter.follow('nginx', tail.stdout);
    return port;
  }
}
