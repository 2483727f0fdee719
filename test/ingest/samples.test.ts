import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shared } from '../support/paths.js';
import { imported, T } from './support.js';

const formats = shared('samples/formats');

/** The answers that were counted, with other tools, beside the real exports. */
const answers = formats
  ? [...readFileSync(join(formats, 'SOURCES.md'), 'utf8').matchAll(/^\| `([^`]+)` \|.*\| ([^|]+) \|$/gm)].map(
      ([, file, answer]) => ({ file, answer }),
    )
  : [];
const ms = (iso: string) => new Date(iso.replace(/(\.\d{3})\d+/, '$1')).toISOString();

describe.skipIf(!formats)('real exports', () => {
  const load = (file: string, options = {}) => imported(join(formats!, file), { service: 'unnamed', ...options });

  test.each(answers.filter(({ answer }) => answer.includes('span start first')))(
    'spans of $file',
    async ({ file, answer }) => {
      const { spans, receipt } = await load(file);
      const [, count, errors, services, first, last] =
        /(\d+) span.*?(\d+) (?:with|tagged)[^;]*; (?:\d+ services? \((.*?)\)|no service name); span start first (\S+), last (\S+?Z)/.exec(
          answer,
        )!;
      const skipped = receipt.skipped
        .filter(({ reason }) => reason.includes('span'))
        .reduce((sum, skip) => sum + skip.count, 0);
      expect(spans.length + skipped).toBe(Number(count));
      expect(spans.filter((span) => span.error)).toHaveLength(Number(errors));
      expect([...new Set(spans.map((span) => span.service))].sort()).toEqual(
        (services ?? 'unnamed').split(', ').sort(),
      );
      expect([spans[0], spans.at(-1)].map((span) => new Date(T + Math.floor(span.at)).toISOString())).toEqual([
        ms(first),
        ms(last),
      ]);
    },
  );

  const counted =
    /(\d+) (?:log record|log line|lines?;|float sample|hits returned, total 62|rows, 2 services).*?first (\S+Z), last (\S+?Z)/;
  test.each(answers.filter(({ file, answer }) => counted.test(answer) && !file.includes('mixed')))(
    'rows of $file',
    async ({ file, answer }) => {
      const [, count, first, last] = counted.exec(answer)!;
      const { receipt } = await load(file);
      expect(receipt.logs + receipt.metrics + (receipt.skipped[0]?.count ?? 0)).toBe(Number(count));
      expect(receipt).toMatchObject({ start: ms(first), end: ms(last) });
    },
  );

  test('the rest', async () => {
    expect((await load('elasticsearch/msearch-hotrod-spans.json')).receipt).toMatchObject({ spans: 51, metrics: 1081 });
    const histogram = (await load('elasticsearch/search-date-histogram.json')).metrics.filter(
      ({ name }) => name === 'search-date-histogram',
    );
    expect([histogram.length, histogram.reduce((sum, { value }) => sum + value, 0)]).toEqual([12, 550]);
    for (const [version, heap] of [
      ['5.6.16', 16],
      ['6.8.8', 61],
      ['7.13.1', 19],
    ]) {
      const { metrics } = await load(`elasticsearch/nodes-stats-${version}.json`);
      expect(Object.fromEntries(metrics.map(({ name, value }) => [name, value]))).toMatchObject({
        'jvm.mem.heap_used_percent': heap,
        'indices.docs.count': 5,
      });
    }
    expect((await load('logs/spring.log', { zone: 'UTC' })).receipt).toMatchObject({
      logs: 20,
      services: ['unnamed'],
      end: '2025-01-24T07:05:38.884Z',
    });
    expect((await load('logs/glog.log', { zone: 'UTC' })).receipt.logs).toBe(7);
    expect((await load('parquet/alltypes_plain.parquet')).receipt).toMatchObject({
      start: '2009-01-01T00:00:00.000Z',
      end: '2009-04-01T00:01:00.000Z',
    });
    const { receipt } = await load('prometheus/node-linux.prom', { time: T });
    // The listed 3,028 counts one line twice: a label in it has a control character that Python splits lines at.
    expect(receipt.metrics + receipt.skipped.reduce((sum, { count }) => sum + count, 0)).toBe(3027);
    for (const name of readdirSync(join(formats!, 'webhooks')).filter((file) => file.startsWith('github'))) {
      const { deployments } = await imported(join(formats!, 'webhooks', name));
      expect(deployments).toMatchObject([{ service: 'Hello-World', version: expect.stringMatching(/^f95f852b/) }]);
    }
  });

  test.each([
    ['prometheus/empty_response.json', 'empty result'],
    ['tempo/search-response.json', 'search summaries'],
    ['webhooks/alertmanager-small.json', 'alerts'],
    ['parquet/delta_binary_packed.parquet', 'no time column'],
  ])('%s is refused', async (file, reason) => {
    await expect(load(file)).rejects.toThrow(reason);
  });
});
