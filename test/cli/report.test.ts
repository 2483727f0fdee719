import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reportHtml, sliderStops } from '../../src/render/report/page.js';
import { summarize } from '../../src/summary/summarize.js';
import { faultline } from '../support/cli.js';
import { ROOT, scratch } from '../support/paths.js';
import { snapshotOf } from '../support/snapshots.js';

const GUIDED = join(ROOT, 'incidents', 'guided');

async function report(dir: string, ...args: string[]) {
  const out = join(scratch(), 'new folder', 'report.md');
  const result = await faultline(['report', dir, '--out', out, ...args]);
  return { ...result, markdown: existsSync(out) ? readFileSync(out, 'utf8') : null };
}

test('the Markdown has the verdict, the deploy and the new exception, whatever the labels say', async () => {
  const { markdown } = await report(GUIDED);
  expect(markdown).toMatch(/Cause \(likely\)\.\*\* .*inventory/);
  expect(markdown).toMatch(/## Deploys.*inventory.*## New log messages.*OutOfMemoryError/s);
  const copy = scratch();
  cpSync(GUIDED, copy, { recursive: true });
  writeFileSync(join(copy, 'labels.json'), '{"culprits": ["payments"]}');
  expect((await report(copy)).markdown).toBe(markdown);
});

test('--at counts nothing later, and --culprit is checked', async () => {
  expect((await report(GUIDED, '--at', '30s')).markdown).toMatch(/\*\*Cause\.\*\* Unknown/);
  expect(JSON.parse((await report(GUIDED, '--culprit', 'INVENTORY', '--json')).stdout).cause.confidence).toBe(
    'confirmed',
  );
  expect(await report(GUIDED, '--culprit', 'inventry')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Did you mean inventory?'),
    markdown: null,
  });
});

test('the diagnosis leads, and no harm lasts past the end of the recording', async () => {
  const { markdown } = await report(GUIDED, '--at', '500s');
  expect(markdown).toMatch(
    /## Summary\n\n.*Impact.*`POST \/order`.*failed.*at least 1 min \d+ s.*\n.*Cause.*out of memory.*\n.*Roll inventory back/,
  );
  expect(markdown).toBe((await report(GUIDED)).markdown);
});

test('evidence links to the tools that faultline.yaml names', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'faultline.yaml'), 'links:\n  trace: https://jaeger.example.test/trace/{traceId}\n');
  await faultline(['report', GUIDED, '--out', 'report.md'], { cwd });
  expect(readFileSync(join(cwd, 'report.md'), 'utf8')).toMatch(
    /\[trace\]\(https:\/\/jaeger\.example\.test\/trace\/\w{32}\)/,
  );
});

test('another kind of file is bad usage, and a missing folder is bad input', async () => {
  expect((await faultline(['report', GUIDED, '--out', join(scratch(), 'report.pdf')])).status).toBe(2);
  expect((await faultline(['report', '--out', join(scratch(), 'report.md')])).status).toBe(2);
  expect(await report(join(scratch(), 'none'))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('does not exist'),
  });
});

const EXPORT = [
  { ts: '1772445600.000100', user: 'U1', user_profile: { real_name: 'On-call engineer' }, text: 'Checkout is down' },
  { ts: '1772445660.000100', user: 'U2', subtype: 'channel_join', text: '<@U2> has joined the channel' },
  { ts: '1772445720.000100', user: 'U2', text: 'rolled back &amp; told <@U1>, password=hunter2hunter2' },
  { ts: '1772445780.000100', user: 'U2', text: 'hm', reactions: [{ name: 'jigsaw', users: ['U1'] }] },
];

async function reportOn(content: string, name = 'report.md') {
  const cwd = scratch();
  writeFileSync(join(cwd, 'thread.json'), content);
  const result = await faultline(['report', '--thread', 'thread.json', '--out', name, '--json'], { cwd });
  return { ...result, written: result.status === 0 ? readFileSync(join(cwd, name), 'utf8') : '' };
}

test('--thread reads Slack’s export or its API’s answer, with names and reactions and without secrets', async () => {
  const { stdout, written } = await reportOn(JSON.stringify(EXPORT));
  expect(JSON.parse(stdout).thread).toEqual({
    first_report: [EXPORT[0].ts],
    impact: [],
    cause: [EXPORT[3].ts],
    mitigation: [EXPORT[2].ts],
    all_clear: [],
    action_items: [],
  });
  expect(written).toContain('told @On-call engineer');
  expect(written).toContain('Marked as the cause by On-call engineer');
  expect(written + stdout).not.toMatch(/hunter2|has joined/);
  const page = await reportOn(`\uFEFF${JSON.stringify({ messages: [...EXPORT, EXPORT[0]].reverse() })}`, 'report.html');
  expect(page.stdout).toBe(stdout);
  expect(page.written).not.toMatch(/<script|data-seek="/);
});

test.each([
  ['[{"ts": "1"', 'is not JSON'],
  ['{}', 'holds no list'],
  ['[{"ts": "1"}, {"text": "hello"}]', 'message 2, "ts"'],
])('a thread of %s is refused', async (content, why) => {
  expect(await reportOn(content)).toMatchObject({ status: 1, stderr: expect.stringContaining(why) });
});

test('in the HTML, names stay text', async () => {
  const name = `</title><script>alert(1)</script>"><img src=x>${'x'.repeat(200)}`;
  const snapshot = snapshotOf([name, ...Array.from({ length: 149 }, (_, index) => `service-${index}`)]);
  const page = await reportHtml(summarize({ telemetry: { title: name, end: snapshot.cursor, snapshot } }), [
    snapshot,
    snapshot,
  ]);
  expect(page.match(/<script|<img|<\/title/g)).toEqual(['</title', '<img', '<img', '<img', '<img', '<script']);
});

test.each([0, 7, 15_000, 120_000, 86_400_123])('the slider rises to the end of %d ms in at most 30 stops', (length) => {
  const stops = sliderStops(1000, 1000 + length);
  expect(stops).toEqual([...new Set(stops)].sort((a, b) => a - b));
  expect([stops.at(-1), stops.length <= 30]).toEqual([1000 + length, true]);
});
