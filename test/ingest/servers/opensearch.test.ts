import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { scratch } from '../../support/paths.js';
import { freePort, program } from '../../support/servers.js';
import { T } from '../support.js';
import { captured, startProgram } from './support.js';

const opensearch = program('opensearch');
const NOBODY = 65_534;

describe.skipIf(!opensearch)('a real OpenSearch', () => {
  let url: string;
  beforeAll(async () => {
    const cwd = scratch();
    // It writes into its own installation, so it gets one of its own.
    const installed = join(dirname(realpathSync(opensearch!)), '..');
    for (const name of ['bin', 'config'])
      cpSync(join(installed, name), join(cwd, name), { recursive: true, dereference: true });
    for (const name of ['agent', 'lib', 'modules']) symlinkSync(join(installed, name), join(cwd, name));
    for (const name of ['logs', 'plugins']) mkdirSync(join(cwd, name));
    const port = await freePort();
    url = `http://127.0.0.1:${port}`;
    // OpenSearch refuses to run as root.
    const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
    if (user.uid) execFileSync('chown', ['-RP', `${NOBODY}`, cwd]);
    const env = {
      PATH: process.env.PATH,
      JAVA_HOME: join(dirname(opensearch!), '..', 'lib', 'jvm'),
      OPENSEARCH_JAVA_OPTS: '-Xms512m -Xmx512m -XX:TieredStopAtLevel=1',
    };
    const settings = {
      'network.host': '127.0.0.1',
      'http.port': port,
      'transport.port': await freePort(),
      'discovery.type': 'single-node',
      'cluster.routing.allocation.disk.threshold_enabled': false,
    };
    const flags = Object.entries(settings).map(([name, value]) => `-E${name}=${value}`);
    await startProgram(join(cwd, 'bin', 'opensearch'), flags, `${url}/_cluster/health?wait_for_status=yellow`, {
      cwd,
      env,
      ...user,
    });
    // A hundred lines share each instant, so pages end in the middle of one.
    const body = Array.from({ length: 12_500 }, (_, n) => {
      const time = new Date(T + (Math.floor(n / 100) - 5) * 1000).toISOString();
      const line = {
        '@timestamp': time,
        logged: time,
        message: `line ${n}`,
        log: { level: n % 100 ? 'INFO' : 'ERROR' },
        service: { name: 'cart' },
      };
      return `{"index":{}}\n${JSON.stringify(line)}\n`;
    }).join('');
    await fetch(`${url}/logs-app/_bulk?refresh=true`, {
      method: 'POST',
      headers: { 'content-type': 'application/x-ndjson' },
      body,
    });
  }, 180_000);

  test('takes every hit past 10,000 once, and closes its scroll', async () => {
    const { receipt, rows } = await captured([T, T + 120_000], [{ type: 'opensearch', url, pageSize: 2345 }], '1m');
    expect(receipt).toMatchObject({ logs: 12_000, baseline: { logs: 500 }, services: ['cart'], missing: [] });
    expect(new Set((await rows('logs')).map(({ message }) => message)).size).toBe(12_000);
    const stats: any = await (await fetch(`${url}/_stats/search`)).json();
    expect(stats._all.total.search.open_contexts).toBe(0);
  });

  test('filters by a query, and counts what is past maxRows', async () => {
    const source = { type: 'elasticsearch', url, timeField: 'logged', query: 'log.level:ERROR', maxRows: 100 };
    const { receipt } = await captured([T, T + 120_000], [source]);
    expect(receipt).toMatchObject({ logs: 100, missing: [expect.stringMatching(/20 of the 120 hits.*maxRows/)] });
  });

  test("passes on the server's reason", async () => {
    await expect(captured([T, T + 1000], [{ type: 'opensearch', url, query: 'a:(' }])).rejects.toThrow(
      /HTTP 400.*Failed to parse query/,
    );
  });
});
