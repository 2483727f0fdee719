/** A window of the recording as an incident that lasts only as long as one piece of work. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '../common/config.js';
import { type Incident, openIncident } from '../incident/incident.js';
import type { Period } from '../ingest/servers/pull.js';
import { captureSettings } from '../ingest/servers/settings.js';
import { importSettings } from '../ingest/settings.js';
import { captureRecording } from '../recorder/capture.js';

/** Someone is waiting in an outage, when a server may well be down itself. */
const LONGEST_TIMEOUT_MS = 10_000;

/** `withServers` joins the configured servers' telemetry with the recording's. */
export async function withScratchIncident<Result>(
  recordingDir: string,
  window: Period,
  withServers: boolean,
  work: (incident: Incident) => Promise<Result>,
): Promise<Result> {
  const config = loadConfig();
  const { rename, merge } = config.section('import', importSettings);
  const sources = (withServers ? config.section('capture', captureSettings).sources : []).map((source) => ({
    ...source,
    timeout: Math.min(source.timeout, LONGEST_TIMEOUT_MS),
  }));
  const scratch = await mkdtemp(join(tmpdir(), 'faultline-window-'));
  try {
    const dir = join(scratch, 'incident');
    await captureRecording({ dir: recordingDir }, window, dir, { sources, rename, merge, baseline: 0 });
    return await work(await openIncident(dir));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
