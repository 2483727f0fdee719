import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, vi } from 'vitest';
import { capture } from '../../../src/ingest/servers/capture.js';
import { captureSettings } from '../../../src/ingest/servers/settings.js';
import { scratch } from '../../support/paths.js';
import { end } from '../../support/servers.js';
import { rowsOf } from '../support.js';

const stops: (() => unknown)[] = [];
afterAll(() => Promise.all(stops.map((stop) => stop())));

/** Starts a server, and waits until `readyUrl` answers. */
export async function startProgram(path: string, args: string[], readyUrl: string, options: object = {}) {
  const child = spawn(path, args, { cwd: scratch(), ...options });
  stops.push(() => end(child, 'SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ready = async () => {
    if (child.exitCode === null && !(await fetch(readyUrl)).ok) throw new Error(output);
  };
  await vi.waitFor(ready, { timeout: 150_000, interval: 250 });
  if (child.exitCode !== null) throw new Error(output);
}

/** A server on loopback that answers with what `answer` returns, unless that has written its own answer. */
export async function standIn(answer: (url: URL, request: IncomingMessage, response: ServerResponse) => unknown) {
  const server = createServer((request, response) => {
    const body = answer(new URL(request.url!, 'http://127.0.0.1'), request, response);
    if (!response.headersSent && body !== undefined) response.end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  stops.push(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function captured(window: [number, number], sources: object[], baseline: string | 0 = 0) {
  const dir = join(scratch(), 'incident');
  const receipt = await capture(window, dir, captureSettings.parse({ baseline, sources }));
  return { dir, receipt, rows: (table: string) => rowsOf(dir, table) };
}
