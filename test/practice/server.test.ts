import { once } from 'node:events';
import { get } from 'node:http';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { practiceWithClient } from './support.js';

async function statusOf(url: string, headers: Record<string, string> = {}) {
  const [response] = await once(get(url, { headers, agent: false }), 'response');
  response.resume();
  return response.statusCode;
}

test('it answers its own page, and no other origin or host name', async () => {
  const { practice } = await practiceWithClient();
  const { url } = practice;
  expect(await statusOf(url, { origin: url })).toBe(200);
  expect(await statusOf(url, { host: 'localhost:8080' })).toBe(200);
  for (const path of ['/', '/api/auth.test', '/practice/act']) {
    expect(await statusOf(url + path, { origin: 'http://127.0.0.1:1' })).toBe(403);
    expect(await statusOf(url + path, { origin: 'null' })).toBe(403);
    expect(await statusOf(url + path, { host: 'localhost.example.test' })).toBe(403);
  }
  const feed = (origin: string) =>
    once(new WebSocket(`${url.replace('http', 'ws')}/practice/feed`, { origin }), 'message');
  await expect(feed('http://example.test')).rejects.toThrow('403');
  expect(JSON.parse((await feed(url))[0]).users).toHaveLength(5);
});

test('only its own assets are served, and an uploaded page is a download', async () => {
  const { practice, driver } = await practiceWithClient();
  expect(await statusOf(`${practice.url}/practice/main.js`)).toBe(200);
  expect(await statusOf(`${practice.url}/practice/..%2fserver.js`)).toBe(404);
  expect(await statusOf(`${practice.url}/practice`)).toBe(404);
  const file = driver.addFile('a"\r\n.html', Buffer.from('<p>hi'));
  const { headers } = await fetch(`${practice.url}/practice/files/${file.id}`);
  expect(headers.get('content-disposition')).toBe('attachment; filename="a___.html"');
});

test('an oversized request is refused with the limit', async () => {
  const { client } = await practiceWithClient();
  await expect(client.chat.postMessage({ channel: 'C', text: 'x'.repeat(2 ** 20) })).rejects.toThrow('too_large');
});
