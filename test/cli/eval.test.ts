import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { rankByZScore } from '../../src/evaluation/z-scores.js';
import { faultline } from '../support/cli.js';
import { ROOT, scratch } from '../support/paths.js';

const root = scratch();
beforeAll(() => {
  for (const name of ['shop-right', 'deep/shop-wrong', 'unlabelled'])
    cpSync(join(ROOT, 'incidents', 'guided'), join(root, name), { recursive: true });
  writeFileSync(
    join(root, 'deep/shop-wrong/labels.json'),
    '{"culprits": ["nobody"], "fault": "gremlins", "mentions": [["gremlin"], ["nothing", "INVENTORY"]]}',
  );
  rmSync(join(root, 'unlabelled/labels.json'));
});

it('measures every labelled incident under the folders, once', async () => {
  const { status, stdout, stderr } = await faultline(['eval', root, join(root, 'deep'), '--json']);
  const evaluation = JSON.parse(stdout);
  expect([status, stderr]).toEqual([0, '']);
  expect(evaluation.healthy).toMatchObject({ cases: 1, falseAlarms: [{ alarm: expect.stringMatching(/inventory/) }] });
  expect(evaluation.mentions).toMatchObject({ cases: 1, met: 0, missed: [{ unmentioned: [['gremlin']] }] });
  expect(evaluation.bySystem.shop.default).toEqual({ cases: 2, top1: 1, top3: 1, avg5: 0.5 });
  expect(evaluation.scorers['baro+onset'].cases).toBe(1);
  expect(evaluation.culprit).toEqual({ given: 2, right: 1 });
  expect(evaluation.beforeOnset).toEqual({ cases: 1, culprit: 0, early: 0 });
  expect(evaluation.leadTimeMs.median).toBeLessThan(15_000);
  expect(evaluation.misses).toMatchObject([{ fault: 'gremlins', leader: 'inventory', place: null }]);
  expect(Object.keys(evaluation.ablation)).toContain('self_time');
});

it('fails a regression suite that falls short', async () => {
  const { status, stdout, stderr } = await faultline(['eval', root, '--min-top1', '90%']);
  expect(status).toBe(1);
  expect(stdout).toMatch(/\| all +\| 2 +\| 1 \/ 1 \/ 0\.50 /);
  expect(stderr).toMatch(/first in 1 of 2/);
});

it('says so when there is nothing to measure', async () => {
  expect(await faultline(['eval', join(root, 'unlabelled'), '--min-top1', '0.5'])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/No incident under/),
  });
});

it('scores by mean and deviation, or by median and quartiles, and drops constant series', () => {
  const series = (service: string, baseline: number[], peak: number) => ({
    service,
    baseline,
    times: [1],
    values: [peak],
  });
  const all = [
    series('flat', [1, 1, 1, 1, 1], 1000),
    series('spiky', [1, 2, 3, 4, 100], 50),
    series('even', [1, 2, 3, 4, 5], 10),
  ];
  expect(rankByZScore(all, 1, 'nsigma')).toEqual(['even', 'spiky']);
  expect(rankByZScore(all, 1, 'baro')).toEqual(['spiky', 'even']);
});
