import { formatList } from '../../common/format.js';
import type { Group } from '../store/report.js';
import { UNKNOWN } from '../tables.js';

export function shortFingerprint(fingerprint: string): string {
  return fingerprint.slice(0, 8);
}

export function releaseOf({ service, version }: { service: string; version: string }): string {
  return version === UNKNOWN ? service : `${service} ${version}`;
}

/** Such as `cart 1.4 and cart 1.5, on 3 hosts`. */
export function whereOf({ places }: Group): string {
  const hosts = [...new Set(places.map(({ host }) => host))].filter((host) => host !== UNKNOWN);
  const on = hosts.length > 1 ? `, on ${hosts.length} hosts` : hosts.map((host) => `, on ${host}`).join('');
  return formatList([...new Set(places.map(releaseOf))]) + on;
}
