/** The live engine on a recording, when a sender's clock or faultline's own is wrong. */
import { afterEach, expect, test, vi } from 'vitest';
import { importSettings } from '../../src/ingest/settings.js';
import { Intake } from '../../src/recorder/intake/intake.js';
import { recorderSettings } from '../../src/recorder/settings.js';
import { createRecording } from '../../src/recorder/storage/layout.js';
import { LiveEngine } from '../../src/watch/live-engine.js';
import { recordingArchive } from '../../src/watch/recording-archive.js';
import { PRODUCTION } from '../../src/watch/scope.js';
import { scratch } from '../support/paths.js';
import '../support/slow.js';
import { during, MINUTE, otlpOf, START, spansOf } from './shop.js';

const machine = vi.hoisted(() => ({ upMs: 0 }));
vi.mock('node:os', async (original) => ({ ...(await original()), uptime: () => machine.upMs / 1000 }));

const STEP_MS = 5000;
const HOUR = 60 * MINUTE;
afterEach(() => vi.useRealTimers());

/** How far a clock is off, by the minute. */
type Offset = (minute: number, service?: string) => number;

/** cart is six times as slow from the fifth minute of six. Gives who was blamed before that and at the end. */
async function watchWith(own: Offset, senders: Offset = () => 0) {
  const dir = scratch();
  machine.upMs = 0;
  vi.setSystemTime(START + own(0));
  await createRecording(dir);
  const intake = await Intake.open({
    dir,
    limits: recorderSettings.parse({}).limits,
    importing: importSettings.parse({}),
  });
  const live = new LiveEngine(recordingArchive(dir), 'default');
  const blamed = { before: new Set<string>(), last: [] as string[] };
  for (let time = START; time < START + 6 * MINUTE; time += STEP_MS) {
    const minute = (time - START) / MINUTE;
    const spans = spansOf(time, time + STEP_MS, { faultsAt: during([5, 6, { cart: 6 }]) });
    for (const span of spans) span.time += senders(minute, span.service);
    machine.upMs = time + STEP_MS + 500 - START;
    vi.setSystemTime(time + STEP_MS + 500 + own(minute));
    await intake.take({ kind: 'traces', source: 'test', body: Buffer.from(JSON.stringify(otlpOf(spans))) });
    const sight = await live.look({ now: Date.now(), scopes: [{ scope: PRODUCTION, symptoms: [] }] });
    blamed.last = sight?.sightings[0].troubles.map(({ finding }) => finding.contenders.join()) ?? [];
    if (minute < 5) for (const name of blamed.last) blamed.before.add(name);
  }
  machine.upMs += HOUR;
  vi.setSystemTime(Date.now() + HOUR);
  await intake.seal();
  return { blamed, caveats: live.caveats().join() };
}

const jump =
  (by: number): Offset =>
  (minute) =>
    minute >= 2 ? by : 0;
const onlyCart =
  (by: number): Offset =>
  (_, service) =>
    service === 'cart' ? by : 0;
const right: Offset = () => 0;

test.each<[string, Offset, Offset, string?]>([
  ['its own is 20 s slow', () => -20_000, right],
  ['its own is an hour slow', () => -HOUR, right, '1 h ahead of'],
  ['its own is five hours fast', () => 5 * HOUR, right, '5 h behind'],
  ['its own jumps back an hour', jump(-HOUR), right],
  ['its own jumps ahead an hour', jump(HOUR), right, '1 h behind'],
  ['every clock jumps back an hour', jump(-HOUR), jump(-HOUR), '1 h behind'],
  ["the culprit's is an hour fast", right, onlyCart(HOUR), 'from cart are up to 1 h ahead of'],
  ["the culprit's is an hour slow", right, onlyCart(-HOUR)],
])('it finds the fault, and only that, when %s', async (_, own, senders, caveat = '') => {
  expect(await watchWith(own, senders)).toEqual({
    blamed: { before: new Set(), last: ['cart'] },
    caveats: expect.stringContaining(caveat),
  });
});
