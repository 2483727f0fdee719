/** A verdict on the recording and the configured servers together, from an incident that lasts only as long as that takes. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '../common/config.js';
import { openIncident } from '../incident/incident.js';
import { snapshotAt } from '../incident/playback.js';
import type { Period } from '../ingest/servers/pull.js';
import { captureSettings } from '../ingest/servers/settings.js';
import { importSettings } from '../ingest/settings.js';
import type { ScorerName } from '../ranking/result.js';
import { captureRecording } from '../recorder/capture.js';
import type { Snapshot } from '../snapshot/snapshot.js';

/** Someone is waiting in an outage, when a server may well be down itself. */
const LONGEST_TIMEOUT_MS = 10_000;

export async function joinedVerdict(recordingDir: string, window: Period, scorer: ScorerName): Promise<Snapshot> {
  const config = loadConfig();
  const { rename, merge } = config.section('import', importSettings);
  const sources = config
    .section('capture', captureSettings)
    .sources.map((source) => ({ ...source, timeout: Math.min(source.timeout, LONGEST_TIMEOUT_MS) }));
  const scratch = await mkdtemp(join(tmpdir(), 'faultline-now-'));
  try {
    const dir = join(scratch, 'incident');
    await captureRecording({ dir: recordingDir }, window, dir, { sources, rename, merge, baseline: 0 });
    const incident = await openIncident(dir);
    return await snapshotAt(incident, incident.manifest.end, scorer);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
