/** Reads the lengths of time and the moments in an incident that people type. */
import { InputError } from '../common/input-error.js';
import { parseIsoTime } from '../common/iso-time.js';
import { DAY_MS, HOUR_MS } from '../common/time-units.js';
import type { Manifest } from './manifest.js';

const UNIT_MS: Record<string, number> = {
  ms: 1,
  s: 1000,
  sec: 1000,
  m: 60_000,
  min: 60_000,
  h: HOUR_MS,
  d: DAY_MS,
};
/** A thousand years. Added to a time, a much longer one would no longer make a date. */
const LONGEST_DURATION_MS = 3.2e13;
const DURATION_TERM = /(\d+(?:\.\d+)?)\s*(ms|sec|min|[smhd])\s*/gy;

/** Milliseconds in text such as `90s`, `1.5h` or `2m30s`, or null if it is not a duration. */
export function parseDuration(text: string): number | null {
  const lower = text.trim().toLowerCase();
  const terms = [...lower.matchAll(DURATION_TERM)];
  if (terms.length === 0 || terms.map(([term]) => term).join('') !== lower) return null;
  const ms = terms.reduce((total, [, amount, unit]) => total + Number(amount) * UNIT_MS[unit], 0);
  return ms <= LONGEST_DURATION_MS ? ms : null;
}

/** The command line's TIME: ISO 8601 with an offset, or a time since the start. It defaults to the end. */
export function parseCursor(text: string | undefined, manifest: Pick<Manifest, 'start' | 'end'>): number {
  if (text === undefined) return manifest.end;
  const sinceStart = text.trim() === '0' ? 0 : parseDuration(text);
  const cursor = sinceStart === null ? parseIsoTime(text) : manifest.start + sinceStart;
  if (cursor !== null) return cursor;
  throw new InputError(
    `"${text}" is not a time: give one since the start, such as 90s, or ISO 8601 with an offset, such as 2026-03-02T10:00:00Z.`,
  );
}
