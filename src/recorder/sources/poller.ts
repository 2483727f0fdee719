import { InputError } from '../../engine/input-error.js';
import { Client } from '../../ingest/servers/client.js';
import type { Recorder } from '../recorder.js';
import type { PollerSettings } from '../settings.js';
import { deliver } from './deliver.js';

/** Fetches a JSON endpoint once, and stores each number in it as a series. A failure is a gap, and is in the status. */
export async function poll(settings: PollerSettings, recorder: Recorder): Promise<void> {
  const { name, url, service, include, exclude } = settings;
  const { host, pathname } = new URL(url);
  const source = `Poller ${name ?? host + pathname}`;
  try {
    const body = new TextEncoder().encode(JSON.stringify(await new Client(settings).ask('')));
    const time = Date.now();
    const refusal = await deliver(recorder, {
      kind: 'snapshot',
      source,
      body,
      service,
      include,
      exclude,
      time,
      occasion: `${time}`,
    });
    if (refusal) recorder.noteTrouble(source, refusal.message);
    else recorder.troubles.delete(source);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    recorder.noteTrouble(source, error.message);
  }
}
