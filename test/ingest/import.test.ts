import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32, gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, faultline } from '../support/cli.js';
import { scratch } from '../support/paths.js';
import { folderWith, ISO, imported, pitfall, T } from './support.js';

const log = (service: string, msg = 'up') => `${JSON.stringify({ time: ISO, service, msg })}\n`;
const span = (id: string, serviceName: string) => ({
  traceId: 't',
  id,
  timestamp: T * 1000,
  duration: 5_000_000,
  localEndpoint: { serviceName },
});

function tar(files: Record<string, string | Buffer>) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, content);
  archive.finalize();
  return buffer(archive as any);
}

/** A zip of one stored file, which may lie about its size. */
function zip(name: string, content: Buffer, size?: number) {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const shared = words(size ? 8 << 16 : 0, 0, crc32(content), content.length, size ?? content.length, name.length);
  const local = Buffer.concat([Buffer.from('PK\x03\x04\x14\0'), shared, Buffer.from(name), content]);
  const central = Buffer.concat([Buffer.from('PK\x01\x02\x14\0\x14\0'), shared, Buffer.alloc(14), Buffer.from(name)]);
  return Buffer.concat([
    local,
    central,
    Buffer.from('PK\x05\x06'),
    words(0, 0x10001, central.length, local.length),
    Buffer.alloc(2),
  ]);
}

test('archives nest, and what is no telemetry is listed', async () => {
  const inner = zip('in/b.gz', gzipSync(log('b')));
  const archive = await tar({
    'photo.bin': Buffer.alloc(400_000, 1),
    '../a.log': log('a'),
    'b.zip': inner,
    '._a.log': 'x',
    README: 'Hello',
  });
  const { receipt } = await imported({ bundle: gzipSync(archive) });
  expect(receipt.services).toEqual(['a', 'b']);
  expect(receipt.skipped.map(({ file }) => file.split('bundle/')[1])).toEqual(['photo.bin', '._a.log', 'README']);
});

test('damaged, over-packed and over-nested archives are refused', async () => {
  const packed = gzipSync(log('a').repeat(10_000));
  await expect(imported({ 'a.gz': packed.subarray(0, -20) })).rejects.toThrow(/a\.gz: .*cut off/);
  await expect(imported({ 'a.tar': (await tar({ a: log('a').repeat(10_000) })).subarray(0, 300_000) })).rejects.toThrow(
    /a\.tar.*cut off/,
  );
  await expect(imported({ 'a.zip': zip('a', Buffer.from('x'), 2 ** 31) })).rejects.toThrow('over 1 GiB');
  await expect(imported({ a: [1, 2, 3, 4].reduce((bytes) => gzipSync(bytes), packed) })).rejects.toThrow('levels deep');
});

test('a file or folder that links also lead to is read once', async () => {
  const folder = folderWith({ 'app.log': log('a') });
  symlinkSync('app.log', join(folder, 'current.log'));
  symlinkSync('.', join(folder, 'loop'));
  const { receipt } = await imported(folder);
  expect([receipt.logs, receipt.skipped.length]).toEqual([1, 2]);
});

test('lines above the first header take its time and service', async () => {
  const { logs } = await imported({ a: `Picked up JAVA_TOOL_OPTIONS\n${ISO} INFO [cart] up\n` }, { time: T - 5000 });
  expect(logs).toMatchObject([
    { at: 0, service: 'cart', message: 'Picked up JAVA_TOOL_OPTIONS' },
    { at: 0, service: 'cart', message: 'up' },
  ]);
});

test('a log in which few lines seem to name a service asks for it', async () => {
  const a = ['main', 'scheduler', 'main'].map((thread) => `${ISO} [${thread}] INFO up\n`).join('');
  await expect(imported({ a })).rejects.toThrow('most of its lines name no service. Pass --service');
});

test('JSON Lines may have damaged lines anywhere, the first included', async () => {
  const lines = (good: string) => `{"time":"2026-03\n${good}{"cut\n${good}{"cut\n`;
  const {
    logs,
    receipt: { notes },
  } = await imported({ a: lines(log('a')) });
  expect(notes).toMatchObject([{ note: expect.stringContaining('3 lines of damaged JSON') }]);
  expect(logs.map(({ message }) => message)).toEqual(['{"time":"2026-03', 'up', '{"cut', 'up', '{"cut']);
  const { receipt, skipped } = await imported({ a: lines(`${JSON.stringify(span('1', 'a'))}\n`) });
  expect([receipt.spans, skipped]).toEqual([1, ['3 line that is not valid JSON', '1 duplicate span']]);
});

test('spellings and pods merge, unless one trace tells them apart or the user does', async () => {
  const files = {
    logs: ['Front-End', 'frontend', 'frontendservice', 'frontend-579b9bff58-t2dbm', 'cart-v2', 'cart']
      .map((name) => log(name))
      .join(''),
    spans: [span('1', 'auth'), span('2', 'auth-service')],
  };
  expect((await imported(files)).receipt).toMatchObject({
    services: ['auth', 'auth-service', 'cart', 'cart-v2', 'frontend'],
    merged: { frontend: ['Front-End', 'frontend-579b9bff58-t2dbm', 'frontendservice'] },
  });
  const { logs } = await imported(files, { rename: { 'cart-v2': 'cart', frontendservice: 'frontendservice' } });
  expect(logs.map(({ service }) => service).sort()).toEqual([
    'cart',
    'cart',
    'frontend',
    'frontend',
    'frontend',
    'frontendservice',
  ]);
  expect((await imported(files, { merge: false })).receipt.services).toHaveLength(7);
});

test('full-width letters are another spelling', async () => {
  expect((await imported({ a: log('ｃａｒｔ') + log('cart') })).receipt.services).toEqual(['cart']);
});

test('a span in two files counts once, and the incident lasts until it ends', async () => {
  const many = Array.from({ length: 6000 }, (_, id) => span(`s${id}`, 'a'));
  const { dir, receipt, spans, skipped } = await imported({
    a: many,
    b: [...many, { ...many[7], tags: { error: '' } }],
  });
  expect([receipt.spans, skipped]).toEqual([6000, ['6001 duplicate span']]);
  expect(spans.filter(({ error }) => error)).toMatchObject([{ span_id: 's7' }]);
  expect([receipt.end, JSON.parse(readFileSync(join(dir, 'incident.json'), 'utf8')).end]).toEqual([
    '2026-03-02T10:00:00.000Z',
    '2026-03-02T10:00:05.000Z',
  ]);
});

test('no table keeps a secret', async () => {
  const files = {
    log: log('a', 'password=hunter2'),
    span: [{ ...span('1', 'a'), name: 'GET /?token=hunter2', tags: { api_key: 'hunter2' } }],
    metric: `up{job="a",user="hunter2@example.com"} 1 ${T}`,
    deploy: `time,service,version,author\n${ISO},a,1,hunter2@example.com`,
  };
  const count = (result: object) => JSON.stringify(result).split('hunter2').length - 1;
  expect([count(await imported(files)), count(await imported(files, { redact: false }))]).toEqual([0, 5]);
});

test('the command prints the receipt, takes its zone from the settings, and never overwrites', async () => {
  const cwd = folderWith({ 'faultline.yaml': 'import:\n  tz: Europe/Berlin\n' });
  const args = ['import', pitfall('06-grafana-clock-change.csv'), '--out', 'night', '--json'];
  const first = await faultline(args, { cwd });
  expect(JSON.parse(first.stdout)).toMatchObject({
    metrics: 6,
    spans: 0,
    logs: 0,
    deployments: 0,
    start: '2025-10-25T23:30:00.000Z',
    skipped: [],
  });
  expect(await faultline(args, { cwd })).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('already exists'),
  });
  expect((await faultline(['import', '--out', 'x'], { cwd })).status).toBe(2);
  const failed = await faultline(
    ['import', pitfall('14-log-templates.log'), folderWith({ 'bad.json': '{"a":' }), '--out', 'x'],
    { cwd },
  );
  expect([failed.status, readdirSync(cwd).sort()]).toEqual([1, ['faultline.yaml', 'night']]);
});

test.each(['SIGINT', 'SIGKILL'] as const)('%s leaves no incident, and the next import clears up', async (signal) => {
  const [pipe, parent] = [join(scratch(), 'pipe'), scratch()];
  execFileSync('mkfifo', [pipe]);
  const child = spawn(process.execPath, [BIN, 'import', pipe, '--out', join(parent, 'x')]);
  const input = createWriteStream(pipe).on('error', () => {});
  onTestFinished(() => void child.kill('SIGKILL'));
  // This is more than a pipe holds, so the import has begun to read by the time that it is written.
  await new Promise((written) => input.write(log('a').repeat(10_000), written));
  expect(readdirSync(parent)).toHaveLength(1);
  child.kill(signal);
  await once(child, 'exit');
  input.destroy();
  expect(existsSync(join(parent, 'x'))).toBe(false);
  await faultline(['import', pitfall('14-log-templates.log'), '--out', join(parent, 'x')]);
  expect(readdirSync(parent)).toEqual(['x']);
});
