/** Numbers and times as people read them, shared by facts, charts and messages. */

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
const MAGNITUDES = ['', 'k', 'M', 'G', 'T'];

function threeDigits(value: number): string {
  return String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(Math.abs(value) < 1 ? 2 : 3)));
}

function stepDown(value: number, step: number, names: string[]): [digits: string, name: string] {
  const power = Math.min(names.length - 1, Math.max(0, Math.floor(Math.log(Math.abs(value)) / Math.log(step))));
  return [threeDigits(value / step ** power), names[power]];
}

/** `formatDuration(90_000)` is `1 min 30 s`. */
export function formatDuration(ms: number): string {
  if (Math.abs(ms) < 1000) return `${threeDigits(ms)} ms`;
  if (Math.abs(ms) < 59_950) return `${threeDigits(ms / 1000)} s`;
  if (ms < 0) return `-${formatDuration(-ms)}`;
  const [count, large, small] =
    ms < 3_599_500 ? [Math.round(ms / 1000), 'min', 's'] : [Math.round(ms / 60_000), 'h', 'min'];
  return `${Math.floor(count / 60)} ${large}${count % 60 ? ` ${count % 60} ${small}` : ''}`;
}

/** A value with its unit. `share` is a fraction of 1, shown as a percentage; an unknown unit is shown as it is. */
export function formatValue(value: number, unit: string): string {
  switch (unit.toLowerCase()) {
    case 'ms':
    case 'milliseconds':
      return formatDuration(value);
    case 's':
    case 'seconds':
      return formatDuration(value * 1000);
    case '1/s':
      return formatValue(value, '/s');
    case 'share':
      return `${threeDigits(value * 100)}%`;
    case '%':
    case 'percent':
      return `${threeDigits(value)}%`;
    case 'by':
    case 'bytes':
      return stepDown(value, 1024, BYTE_UNITS).join(' ');
    default: {
      const prefix = /^(?:([kmg])(?:i|i?b)|(kilo|mega|giga)bytes)$/i.exec(unit);
      if (prefix)
        return formatValue(value * 1024 ** ' kmg'.indexOf((prefix[1] ?? prefix[2])[0].toLowerCase()), 'bytes');
      if (/^by(?:tes)?\/s(?:econd)?$/i.test(unit)) return `${formatValue(value, 'bytes')}/s`;
      const digits = Math.abs(value) < 10_000 ? threeDigits(value) : stepDown(value, 1000, MAGNITUDES).join('');
      return unit === '' || unit === '1' ? digits : `${digits}${unit.startsWith('/') ? '' : ' '}${unit}`;
    }
  }
}

/** Wherever a score or a part of one is shown. */
export function formatScore(score: number): string {
  return score.toFixed(2);
}

/** False for one that would be shown as 0.00. */
export function isVisibleScore(score: number): boolean {
  return Math.abs(score) >= 0.005;
}

/** The time of day in UTC, such as `14:03:27`. */
export function formatClock(time: number): string {
  return new Date(time).toISOString().slice(11, 19);
}

/** The day and the minute in UTC, such as `2026-03-02 14:03`. */
export function formatMinute(time: number): string {
  return new Date(time).toISOString().slice(0, 16).replace('T', ' ');
}

/** Such as `2026-03-02 14:03–14:20 UTC`. The second day is given only if it is another. */
export function formatPeriod(from: number, to: number): string {
  const [first, last] = [formatMinute(from), formatMinute(to)];
  if (first === last) return `${first} UTC`;
  return first.slice(0, 10) === last.slice(0, 10) ? `${first}–${last.slice(11)} UTC` : `${first} to ${last} UTC`;
}

export function capitalised(text: string): string {
  return text[0].toUpperCase() + text.slice(1);
}

/** `counted(3, 'service')` is `3 services`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** `['a', 'b', 'c']` is `a, b and c`. Past `most` names, the rest of the `total` are counted. */
export function formatList(names: readonly string[], most = 4, total = names.length): string {
  const shown = total > most ? [...names.slice(0, most - 1), `${total - most + 1} others`] : names;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}
