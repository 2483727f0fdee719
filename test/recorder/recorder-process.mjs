// The built recorder with no bot around it, so that a test can kill it many times in a few seconds.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { importSettings } from '../../dist/ingest/settings.js';
import { Routes } from '../../dist/recorder/http/routes.js';
import { Recorder } from '../../dist/recorder/recorder.js';
import { recorderSettings } from '../../dist/recorder/settings.js';

const settings = recorderSettings.parse({});
const recorder = await Recorder.open({
  dir: process.argv[2],
  settings,
  importing: importSettings.parse({}),
  log: console,
});
const routes = new Routes(settings, { recorder: () => recorder });
const server = createServer(routes.handlerOn('127.0.0.1', false));
await recorder.status();
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/`));
for (;;) await recorder.tidy().then(() => sleep(50));
