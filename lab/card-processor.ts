/** The outside service. It sends no telemetry, so only its caller can tell how it is. */
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LOOPBACK, type ProcessorMood } from './protocol.js';

const DECLINED_SHARE = 0.04;
const TROUBLED_SHARE = 0.85;

let mood: ProcessorMood = 'well';
process.on('message', (next: ProcessorMood) => {
  mood = next;
});

const server = createServer((_request, response) => {
  const troubled = Math.random() < TROUBLED_SHARE;
  if (troubled && mood === 'hanging') return;
  const usual = Math.random() < DECLINED_SHARE ? 402 : 200;
  const status = troubled && mood === 'failing' ? 503 : usual;
  setTimeout(() => response.writeHead(status).end('{}'), 70 - 30 * Math.log(1 - Math.random()));
}).listen(0, LOOPBACK, () => process.send?.((server.address() as AddressInfo).port));
