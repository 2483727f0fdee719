/** Merges the names that different tools give one service, which would otherwise be ranked as several. */
import { groupBy } from '../common/group-by.js';
import { plainName } from './fields.js';

export interface MergeOptions {
  /** From a name as written to the name to store. A name that maps to itself is never merged. */
  rename?: Record<string, string>;
  /** True unless set. */
  merge?: boolean;
}

/** `Cart-Service`, `cart_svc`, `cartservice` and `cart` all give `cart`. */
function stemOf(service: string): string {
  return plainName(service.normalize('NFKC')).replace(/(?<=.{2})(?:service|svc)$/, '') || service;
}

/**
 * The new name of each service that gets one. Spellings of one stem become the shortest of them, unless one file of
 * traces has both: a tracer that tells two names apart knows them to be two services.
 */
export function mergeSpellings(
  services: Iterable<string>,
  tracedTogether: readonly ReadonlySet<string>[],
  { rename = {}, merge = true }: MergeOptions,
): Map<string, string> {
  const all = [...services];
  const isRenamed = (service: string): boolean => Object.hasOwn(rename, service);
  const renames = new Map(all.filter(isRenamed).map((service) => [service, rename[service]]));
  const groups = groupBy(merge ? all.filter((service) => !isRenamed(service)) : [], stemOf);
  const targets = new Set(Object.values(rename));
  const rank = (name: string): number =>
    targets.has(name) ? 0 : 2 * name.length + Number(name !== name.toLowerCase());
  for (const spellings of groups.values()) {
    if (
      spellings.length < 2 ||
      tracedTogether.some((traced) => spellings.filter((name) => traced.has(name)).length > 1)
    )
      continue;
    const [kept, ...others] = spellings.sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1));
    for (const other of others) renames.set(other, kept);
  }
  return new Map([...renames].filter(([from, to]) => from !== to));
}
