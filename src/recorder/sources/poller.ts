/** Fetches numbers from programs that can only be asked, and send nothing. */
import { InputError } from '../../common/input-error.js';
import { Client } from '../../ingest/servers/client.js';
import type { Payload } from '../payload.js';
import type { Recorder } from '../recorder.js';
import type { PollerSettings } from '../settings.js';
import { deliver } from './deliver.js';

/** Without the address's query, which may hold a key. */
export function pollerName({ name, url }: PollerSettings): string {
  const { host, pathname } = new URL(url);
  return `Poller ${name ?? host + pathname}`;
}

export async function fetchSnapshot(settings: PollerSettings): Promise<Payload> {
  const { service, include, exclude } = settings;
  const body = new TextEncoder().encode(JSON.stringify(await new Client(settings).ask('')));
  return { kind: 'snapshot', source: pollerName(settings), body, service, include, exclude, occasion: `${Date.now()}` };
}

/** Fetches a JSON endpoint once, and stores each number in it as a series. A failure is a gap, and is in the status. */
export async function poll(settings: PollerSettings, recorder: Recorder): Promise<void> {
  const source = pollerName(settings);
  try {
    const refusal = await deliver(recorder, await fetchSnapshot(settings));
    if (refusal) recorder.noteTrouble(source, refusal.message);
    else recorder.troubles.delete(source);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    recorder.noteTrouble(source, error.message);
  }
}
