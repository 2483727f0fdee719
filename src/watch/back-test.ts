/** Plays an incident through the live watch, as fast as it can, and lists the threads that it would have opened. */
import { InputError } from '../common/input-error.js';
import { DAY_MS } from '../common/time-units.js';
import type { Incident } from '../incident/incident.js';
import type { ScorerName } from '../ranking/result.js';
import type { Outage, Scope } from '../store/outages.js';
import { incidentArchive } from './incident-archive.js';
import { LiveEngine } from './live-engine.js';
import { holdOf, nextSteps, RELAPSE_MS } from './outage-course.js';
import { LOOK_MS } from './patience.js';

export interface BackTestOptions {
  scope: Scope;
  scorer: ScorerName;
  /** How long a calm ends an outage. */
  calmMs: number;
}

export interface WouldBeThread {
  opened: number;
  /** Null if it is still open at the end. */
  closed: number | null;
  /** In the order announced. */
  culprits: string[];
  /** What its first message said last. */
  lines: string[];
}

export interface BackTest {
  start: number;
  end: number;
  threads: WouldBeThread[];
  /** The names in the scope that match nothing. */
  unknown: string[];
}

/** It looks every few seconds, however few the events. */
const MAX_DAYS = 92;

export async function backTest(incident: Incident, { scope, scorer, calmMs }: BackTestOptions): Promise<BackTest> {
  const { start, end } = incident.manifest;
  if (end - start > MAX_DAYS * DAY_MS)
    throw new InputError(
      `A back-test takes at most ${MAX_DAYS} days, and this incident lasts ${Math.ceil((end - start) / DAY_MS)}.`,
    );
  const live = new LiveEngine(incidentArchive(incident), scorer);
  const threads = new Map<string, WouldBeThread>();
  const recent = new Map<string, Outage>();
  let unknown = scope;
  for (let now = start; now < end; ) {
    now = Math.min(now + LOOK_MS, end);
    const outages = [...recent.values()];
    const sight = await live.look({ now, hold: holdOf(outages), scopes: [{ scope, symptoms: [] }] });
    const sighting = sight?.sightings[0] ?? null;
    unknown = unknown.filter((name) => sighting?.unknown.includes(name) ?? true);
    for (const { outage } of nextSteps(outages, { workspace: '', scope, now, sighting, alerts: [], calmMs })) {
      const { id, openedAt, ended, finding } = outage;
      const culprits = [...new Set([...(threads.get(id)?.culprits ?? []), ...finding.contenders])];
      threads.set(id, { opened: openedAt, closed: ended?.at ?? null, culprits, lines: finding.lines });
      recent.set(id, outage);
    }
    for (const { id, ended } of outages) if (ended && now - ended.at > RELAPSE_MS) recent.delete(id);
  }
  return { start, end, threads: [...threads.values()], unknown };
}
