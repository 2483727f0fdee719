const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))? ?(Z|[+-]\d\d(?::?\d\d)?)?$/i;

/**
 * An ISO 8601 time to the microsecond, or null if the text is not one.
 * A time with no offset takes `defaultOffset`, and is not a time without it.
 */
export function parseIsoTime(text: string, defaultOffset?: string): number | null {
  const [, date, clock, fraction = '', offset = defaultOffset] = ISO_TIME.exec(text.trim()) ?? [];
  if (!date || !offset) return null;
  const whole = Date.parse(`${date}T${clock}${offset.length === 3 ? `${offset}:00` : offset.toUpperCase()}`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(whole) || !new Date(date).toISOString().startsWith(date)) return null;
  return (whole * 1000 + Number(fraction.padEnd(6, '0').slice(0, 6))) / 1000;
}
