/** What a channel watches: production, other environments, or some services. */
import { formatList } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import { isProduction, partsOfName } from '../engine/resource.js';
import type { Service } from '../engine/state.js';
import type { AlertSubject, Scope } from '../store/outages.js';

export const PRODUCTION: Scope = ['production'];

const MAX_NAMES = 200;

type Placed = Pick<Service, 'name' | 'environment'>;

export function keyOf(scope: Scope = PRODUCTION): string {
  return scope.join('\n');
}

export function describeScope(scope: Scope = PRODUCTION): string {
  return formatList(scope, 8);
}

/** Names with spaces or commas between them. A service may have its environment after it, as in `cart (staging)`. */
export function parseScope(text: string): Scope {
  const words = text.toLowerCase().match(/[^\s,`"'“”]+(?: \([^()]+\))?/g) ?? [];
  const names = words
    .filter((word) => !/^(?:and|only|&)$/.test(word))
    .map((word) => word.replace(/^prod$/, 'production'));
  if (names.length > MAX_NAMES) throw new InputError(`A watch takes at most ${MAX_NAMES} names.`);
  return names.length > 0 ? [...new Set(names)].sort() : PRODUCTION;
}

/** An imported service may carry its environment in its name alone. */
function environmentOf({ name, environment }: Placed): string {
  return (partsOfName(name).environment ?? environment ?? 'production').toLowerCase();
}

/** Production may go by many names, such as one for each region, and they call each other. */
function stageOf(service: Placed): string {
  const environment = environmentOf(service);
  return isProduction(environment) ? 'production' : environment;
}

/** The names by which a scope can take it in. */
export function namesOf(service: Placed): string[] {
  return [service.name.toLowerCase(), environmentOf(service), stageOf(service)];
}

export function isInScope(scope: Scope, service: Placed): boolean {
  return namesOf(service).some((name) => scope.includes(name));
}

/** Those that may be blamed for harm in the scope: every service of its environments, and the hosts, which all share. */
export function surroundingsOf(scope: Scope, all: readonly Service[]): Service[] {
  const stages = new Set(all.filter((service) => isInScope(scope, service)).map(stageOf));
  return all.filter((service) => service.kind === 'host' || stages.has(stageOf(service)));
}

export function coversAlert(scope: Scope, { service = '', environment = null }: AlertSubject): boolean {
  const name = isProduction(environment) ? service : `${service} (${environment})`;
  return isInScope(scope, { name, environment });
}
