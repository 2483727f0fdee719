/** Runs an installed faultline in the working folder, and plays the guided incident the way the practice page does. */
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';

const bin = resolve(process.argv[2]);
const installed = createRequire(realpathSync(bin));
const [sharp, WebSocket] = [installed('sharp'), installed('ws')];
const signal = AbortSignal.timeout(240_000);
const TITLE_ROWS = 70;

/** Without a font, a title is blank or a row of equal boxes. Letters have many widths. */
async function letterWidthsInTitle(png) {
  const { data, info } = await sharp(png).greyscale().raw().toBuffer({ resolveWithObject: true });
  const isInked = (x) =>
    Array.from({ length: TITLE_ROWS }, (_, y) => data[y * info.width + x]).some((grey) => grey < 128);
  const columns = Array.from({ length: info.width }, (_, x) => (isInked(x) ? '#' : ' ')).join('');
  return new Set(columns.match(/#+/g)).size;
}

async function addressOf(server) {
  for await (const line of createInterface({ input: server.stdout, signal })) {
    const [url] = /http:\S+/.exec(line) ?? [];
    if (url) return url;
  }
  throw new Error('faultline serve ended without giving an address');
}

async function play(url) {
  for (const path of ['/healthz', '/', '/practice/main.js']) assert.equal((await fetch(url + path)).status, 200, path);
  const feed = on(new WebSocket(`${url.replace('http', 'ws')}/practice/feed`), 'message', { signal });
  const { users, channels } = JSON.parse((await feed.next()).value[0]);
  const act = async (action) => {
    const response = await fetch(`${url}/practice/act?user=${users[0].id}`, {
      method: 'POST',
      body: JSON.stringify(action),
    });
    assert.ok(response.ok, await response.text());
  };
  const charts = new Set();
  const until = async (isWanted) => {
    for (;;) {
      const { message } = JSON.parse((await feed.next()).value[0]);
      for (const { slack_file: file } of message?.blocks ?? []) if (file) charts.add(file.id);
      if (message && isWanted(message)) return message;
    }
  };
  await act({ kind: 'type', channel: channels[0].id, text: '/faultline replay guided 30x', fileIds: [] });
  const verdict = await until(({ text, thread_ts: thread }) => thread && /verdict/i.test(text));
  assert.match(JSON.stringify(verdict), /inventory/);
  await act({ kind: 'react', ts: verdict.thread_ts, name: 'mag', on: true });
  await until(({ text, ts }) => ts > verdict.ts && /culprit was.*inventory/i.test(text));
  assert.ok(charts.size >= 2, `The replay posted ${charts.size} charts`);
  for (const id of charts) {
    const widths = await letterWidthsInTitle(await (await fetch(`${url}/practice/files/${id}`)).arrayBuffer());
    assert.ok(widths >= 6, `A chart's title has no letters: its marks have ${widths} widths`);
  }
  console.log(`The guided incident played, with text in its ${charts.size} charts.`);
}

// As on a machine with no fonts, and with none of this one's settings.
writeFileSync('no-fonts.conf', '<fontconfig><cachedir prefix="cwd">font-cache</cachedir></fontconfig>');
const env = { PATH: process.env.PATH, FONTCONFIG_FILE: resolve('no-fonts.conf'), LOG_LEVEL: 'warn' };
execFileSync(bin, ['doctor'], { env, stdio: 'inherit' });
const server = spawn(bin, ['serve', '--port', '0'], { env, stdio: ['ignore', 'pipe', 'inherit'] });
const ended = once(server, 'exit');
try {
  await play(await addressOf(server));
} finally {
  server.kill();
}
assert.deepEqual(await ended, [0, null], 'faultline serve did not stop cleanly');
