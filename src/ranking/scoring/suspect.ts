/** A suspect as the ranking lists it. */
import { compareText } from '../../common/compare-text.js';
import type { Service } from '../../engine/state.js';
import type { Fact, Suspect } from '../result.js';

const PRECISION = 10_000;

/** Rounds the parts first, so that the ones shown add up to the score shown. */
export function suspectOf(
  service: Service,
  rawParts: Record<string, number>,
  facts: Fact[],
  condition: Pick<Suspect, 'state' | 'since'> & Partial<Pick<Suspect, 'harm'>>,
): Suspect {
  const parts = { ...rawParts };
  let total = 0;
  for (const name in rawParts) {
    const units = Math.round(rawParts[name] * PRECISION) || 0;
    parts[name] = units / PRECISION;
    total += units;
  }
  const silent = service.observed && Number.isNaN(service.lastSeen);
  return {
    service: service.name,
    kind: service.kind,
    score: total / PRECISION,
    parts,
    state: silent && condition.state === 'healthy' ? 'no-data' : condition.state,
    since: condition.since,
    harm: condition.harm ?? null,
    inferred: !service.observed,
    facts: facts.filter(({ part }) => parts[part] !== 0),
  };
}

export function bestFirst(suspects: Suspect[]): Suspect[] {
  return suspects.sort((a, b) => b.score - a.score || compareText(a.service, b.service));
}
