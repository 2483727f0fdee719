import { beforeAll, describe, expect, test, vi } from 'vitest';
import { freePort, program } from '../../support/servers.js';
import { T } from '../support.js';
import { captured, standIn, startProgram } from './support.js';

const jaeger = program('jaeger-all-in-one');
const PORT_FLAGS =
  `admin.http.host-port collector.grpc-server.host-port collector.http-server.host-port query.grpc-server.host-port
  http-server.host-port processor.jaeger-binary.server-host-port processor.jaeger-compact.server-host-port
  processor.zipkin-compact.server-host-port collector.zipkin.host-port query.http-server.host-port`.split(/\s+/);

describe.skipIf(!jaeger)('a real Jaeger', () => {
  let url: string;
  beforeAll(async () => {
    const addresses: string[] = [];
    for (const _ of PORT_FLAGS) addresses.push(`127.0.0.1:${await freePort()}`);
    const [zipkin, query] = addresses.slice(-2).map((address) => `http://${address}`);
    url = query;
    const flags = [
      ...PORT_FLAGS.map((flag, index) => `--${flag}=${addresses[index]}`),
      `--reporter.grpc.host-port=${addresses[1]}`,
    ];
    await startProgram(jaeger!, flags, `${url}/api/services`, { env: { JAEGER_DISABLED: 'true' } });
    // One trace a second, from 100 s before T to 300 s after it.
    const spans = Array.from({ length: 400 }, (_, n) => {
      const common = {
        traceId: (n + 1).toString(16).padStart(16, '0'),
        name: 'get',
        timestamp: (T + (n - 100) * 1000) * 1000,
        duration: 5000,
      };
      return [
        { ...common, id: '1'.repeat(16), kind: 'SERVER', localEndpoint: { serviceName: 'shop' } },
        {
          ...common,
          id: '2'.repeat(16),
          parentId: '1'.repeat(16),
          kind: 'SERVER',
          localEndpoint: { serviceName: 'cart' },
          tags: n % 10 ? {} : { error: 'no' },
        },
      ];
    }).flat();
    await fetch(`${zipkin}/api/v2/spans`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(spans),
    });
    await vi.waitFor(
      async () => expect(((await (await fetch(`${url}/api/traces/190`)).json()) as any).data[0].spans).toHaveLength(2),
      20_000,
    );
  }, 60_000);

  /** The same server with only one of its APIs, as the newest and the oldest versions are. */
  const only = (api: string) =>
    standIn(({ pathname, search }, _, response) => {
      if (pathname.includes('/v3/') !== (api === 'v3')) return void response.writeHead(404).end('404 page not found');
      fetch(url + pathname + search).then(async (answer) => response.writeHead(answer.status).end(await answer.text()));
    });

  test.each(['v3', 'old'])('takes every trace once by the %s API, though a search gives only 25', async (api) => {
    const source = { type: 'jaeger', url: await only(api), pageSize: 25 };
    const { receipt, rows } = await captured([T, T + 200_000], [source], '50s');
    expect(receipt).toMatchObject({
      spans: 400,
      baseline: { spans: 100 },
      services: ['cart', 'shop'],
      skipped: [],
      missing: [],
    });
    const failed = (await rows('spans')).filter(({ error }) => error);
    expect(failed).toMatchObject(
      Array(20).fill({ service: 'cart', kind: 'server', parent_id: '1'.repeat(16), duration_ms: 5 }),
    );
  });

  test('says so when it stops at maxRows', async () => {
    const { receipt } = await captured([T, T + 200_000], [{ type: 'jaeger', url, pageSize: 25, maxRows: 100 }]);
    expect(receipt.spans).toBeLessThan(200);
    expect(receipt.missing).toEqual([expect.stringContaining('past maxRows')]);
  });
});
