/** What a game opens with. It names no service, since the one that raised the alarm is often the answer. */
import { byService } from '../render/observations.js';
import { kindNote } from '../snapshot/sentences.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { Opening } from '../store/replays.js';

const GENERIC = /(?:service|svc|server|api|app)$/;
const SHORTEST_PART = 3;

function wordsIn(name: string): string[] {
  return (
    name
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

/** Generous, since `CartHighLatency` gives away `cart-service`, and a false match only costs the alert's wording. */
function mentions(alert: string, service: string): boolean {
  const [words, parts] = [wordsIn(alert), wordsIn(service)];
  const stems = parts.map((part) => part.replace(GENERIC, '').replace(/(?<=...)s$/, '')).filter(Boolean);
  return (stems.length > 0 ? stems : parts).some((stem) =>
    stem.length >= SHORTEST_PART ? words.join('').includes(stem) : words.includes(stem),
  );
}

function symptomOf({ impact }: Snapshot): string | null {
  const measure = impact?.fact.measure ?? '';
  if (/latency|duration/i.test(measure)) return 'Something is slow.';
  return /error|fail/i.test(measure) ? 'Something is failing.' : null;
}

/** `snapshot` is of the incident's end, so that the menu has every service. */
export function openingOf(snapshot: Snapshot, alert: string | undefined): Opening {
  const suspects = snapshot.ranking.toSorted(byService);
  const services = suspects.map(({ service }) => service);
  const isNeutral = alert && !services.some((service) => mentions(alert, service));
  return { services, kinds: suspects.map(kindNote), pager: isNeutral ? alert : symptomOf(snapshot) };
}
