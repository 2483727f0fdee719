import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { createMiner, mineTemplate, templateGroup, templateText } from '../../src/templates/miner.js';
import { ROOT, shared } from '../support/paths.js';

function mine(lines: string[]) {
  const miner = createMiner();
  const ids = lines.map((line) => mineTemplate(miner, line)).map((id) => templateGroup(miner, id));
  return { miner, ids, texts: [...new Set(ids)].map((id) => templateText(miner, id)) };
}

const linesOf = (path: string) => readFileSync(path, 'utf8').replace(/\n$/, '').split('\n');
const letters = (n: number) => `q${n.toString(26).replace(/./g, (d) => 'gjkmpqvwxzGHJKLMPQRSTVWXYZ'[parseInt(d, 26)])}`;

describe('the template miner', () => {
  it('keeps running from crashed, and joins quoted values of any length', () => {
    const { ids } = mine(linesOf(join(ROOT, 'test/fixtures/exceptions/14-log-templates.log')));
    expect(ids).toEqual([0, 0, 1, 1, 2, 2, 2]);
  });

  it.each([
    ['sizes', ['wrote 12 KB to /var/a', 'wrote 3.5 MB to /tmp/b/c'], 'wrote <*> to <*>'],
    ['dates', ['login at Fri Jun 17 07:07:00 2005', 'login at Sat Jul  2 01:00:00 2005'], 'login at <*>'],
    ['colours and odd spaces', ['\u001b[31mERROR\u001b[0m\u00a0at 3', 'ERROR at 4'], 'ERROR at <*>'],
    ['hosts', ['db.shop:5432 is slow', 'www.example.com is slow'], '<*> is slow'],
    ['assigned words', ['paid with method=card', 'paid with method=cash'], 'paid with method=<*>'],
    ['three names', ['ann', 'bob', 'cy'].map((name) => `session for ${name} is over`), 'session for <*> is over'],
    ['JSON values', ['{"msg":"paid","by":"ann lee"}', '{"msg":"paid","by":"bob"}'], '{"msg":"paid","by":<*>}'],
    [
      'payloads of one statement',
      ['a.Trip#9 found these stops: [rome]', 'a.Trip#9 found these stops: [oslo, bern, riga]'],
      'a.Trip#9 found these stops: [ …',
    ],
  ])('masks %s', (_, lines, text) => {
    expect(mine(lines).texts).toEqual([text]);
  });

  it.each([
    ['outcomes', ['job 1 has finished', 'job 2 has failed', 'job 3 has started', 'job 4 has crashed']],
    ['levels', ['10:00 INFO cache is cold', '10:01 WARN cache is cold', '10:02 ERROR cache is cold']],
    ['source lines', ['10:00 a.Cart#1 saving it', '10:00 a.Cart#2 saving it', '10:00 cart.go:3 saving it']],
    ['exception types', ['IOException', 'KeyError', 'TypeError'].map((type) => `request threw ${type} again`)],
    [
      'requests',
      ['GET', 'PUT', 'POST'].flatMap((verb) => [200, 503].map((status) => `::1 "${verb} /a HTTP/1.1" ${status} 12`)),
    ],
    ['quoted messages', ['level=info msg="cache hit"', 'level=info msg="queue is full"']],
  ])('keeps %s apart', (_, lines) => {
    expect(mine(lines).texts).toHaveLength(lines.length);
  });

  it('goes on after a restore as it would have without one', () => {
    const word = fc.constantFrom('a', 'user', 'bob', 'ann', 'cy', '12', 'k=v', 'k=w', '"', 'failed', 'a.B#1', 'x:', '');
    const line = fc.array(word, { maxLength: 7 }).map((words) => words.join(' '));
    fc.assert(
      fc.property(fc.array(line, { size: 'medium' }), fc.array(line, { size: 'medium' }), (before, after) => {
        const { miner } = mine(before);
        const restored = deserialize(serialize(miner));
        const run = (m: typeof miner) =>
          after.map((text) => mineTemplate(m, text)).map((id) => [id, templateText(m, id)]);
        expect(run(restored)).toEqual(run(miner));
      }),
    );
  });

  it('stops growing when every line differs, and still notices a new error', () => {
    const { miner } = mine(Array.from({ length: 50_000 }, (_, n) => `${letters(n)} ${letters(n * 7)}`));
    expect(miner.groups.length).toBeLessThan(5000);
    expect(miner.shapes.size).toBeLessThan(40_000);
    expect(templateText(miner, mineTemplate(miner, 'ERROR disk 3 is full'))).toBe('ERROR disk <*> is full');
  });

  it.each(['x', '"', " 'a", 'a.b:1 ', '\0'])('keeps little of a 10 MB line of %j', (piece) => {
    expect(serialize(mine([piece.repeat(1e7 / piece.length)]).miner).length).toBeLessThan(5000);
  });

  const samples = shared('samples/logs');
  it.runIf(samples)('groups the Loghub samples with a mean accuracy of at least 0.92', () => {
    const files = readdirSync(samples!).filter((name) => name.endsWith('.txt'));
    const accuracies = files.map((name) => {
      const labels = linesOf(join(samples!, name.replace('.txt', '.labels')));
      const { ids } = mine(linesOf(join(samples!, name)));
      const members = (keys: unknown[], key: unknown) => keys.flatMap((each, at) => (each === key ? [at] : []));
      const right = [...new Set(labels)]
        .map((label) => members(labels, label))
        .filter((lines) => String(lines) === String(members(ids, ids[lines[0]])));
      return right.flat().length / labels.length;
    });
    expect(accuracies.reduce((a, b) => a + b) / files.length).toBeGreaterThanOrEqual(0.92);
  });
});
