/** Reads numbers as dashboards and spreadsheets export them: with units, separators and decimal commas. */
import { InputError } from '../common/input-error.js';
import { DAY_MS, HOUR_MS } from '../common/time-units.js';
import { quoted } from './quoted.js';

type Scale = [unit: string | undefined, factor: number];

const MULTIPLES = ['K', 'M', 'G', 'T', 'P'];
const SCALES = new Map<string, Scale>([
  ...Object.entries({
    'ns nanoseconds': 1e-6,
    'µs μs us microseconds': 1e-3,
    'ms milliseconds': 1,
    's sec secs second seconds': 1000,
    'min mins minute minutes': 60_000,
    'h hour hours': HOUR_MS,
    'd day days': DAY_MS,
    'week weeks': 604_800_000,
  }).flatMap(([spellings, factor]) => spellings.split(' ').map((unit): [string, Scale] => [unit, ['ms', factor]])),
  ['B', ['bytes', 1]],
  ['kB', ['bytes', 1000]],
  ['k', [undefined, 1e3]],
  ['Mil', [undefined, 1e6]],
  ['Bil', [undefined, 1e9]],
  ['Tri', [undefined, 1e12]],
  ...MULTIPLES.flatMap((prefix, index): [string, Scale][] => [
    [prefix, [undefined, 1000 ** (index + 1)]],
    [`${prefix}B`, ['bytes', 1000 ** (index + 1)]],
    [`${prefix}iB`, ['bytes', 1024 ** (index + 1)]],
    [`${prefix}i`, ['bytes', 1024 ** (index + 1)]],
    [`${prefix}b`, ['b', 1000 ** (index + 1)]],
  ]),
]);

const QUANTITY =
  /^([-+−(]?)\s?[$€£]?\s?(\d(?:[\d.,'’]|\s(?=\d{3}))*|[.,]\d+)(e[-+]?\d+)?\)?\s*([%$€£°µμA-Za-z/][%µμA-Za-z/ ]{0,15})?$/i;
const GAP = /^(?:|[-–—]|[+-]?(?:nan|inf|infinity|∞)|null|nil|none|undefined|#?n\/?a|no data|#[A-Z/0]+[!?])$/i;
/** Either a thousand and some, or one and a bit. */
const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/;

function partsOf(cell: string): RegExpExecArray | null {
  const parts = cell.length < 60 ? QUANTITY.exec(cell.normalize('NFKC').trim()) : null;
  // A version or an address has several dots, but not every third digit.
  return parts && /\.\d{0,2}\.|\..*\.(?!\d{3})/.test(parts[2]) ? null : parts;
}

export function isGap(cell: string): boolean {
  return GAP.test(cell.trim());
}

export function isQuantity(cell: string): boolean {
  return partsOf(cell) !== null;
}

/** `1.2K req/s` has a multiple and a unit; `5 MiB/s` has a unit that scales. */
function scaleOf(written: string): Scale {
  const known = SCALES.get(written);
  if (known) return known;
  const [, head, mark, tail] = /^([^ /]*)([ /]?)(.*)$/.exec(written) ?? [];
  const [unit, factor] = SCALES.get(head) ?? [head, 1];
  if (unit === undefined) return [mark === '/' ? `/${tail}` : tail, factor];
  return [unit + mark + tail, factor];
}

/** Reads one table's cells as numbers. Durations become milliseconds and sizes bytes, so a column has one scale. */
export class NumberReader {
  /** The unit of the cell that was read last. */
  unit: string | undefined;

  /** `commaLikely` is for files in which a lone `1.234` cannot be taken to have a decimal point. */
  constructor(
    private decimal?: 'point' | 'comma',
    private readonly commaLikely = false,
  ) {}

  /** Looks ahead for a number that shows which mark is the decimal one. */
  study(cells: Iterable<string>): void {
    for (const cell of cells) {
      if (this.decimal) return;
      if (/[.,]/.test(cell)) this.learn(partsOf(cell)?.[2] ?? '');
    }
  }

  /** NaN for a gap, and undefined for what is no number. */
  read(cell: unknown): number | undefined {
    this.unit = undefined;
    if (typeof cell !== 'string')
      return cell == null ? Number.NaN : typeof cell === 'object' ? undefined : Number(cell);
    if (this.decimal === 'point' || (!this.decimal && !this.commaLikely)) {
      const plain = Number(cell);
      // `Number` reads blank text as 0.
      if (plain !== 0 ? !Number.isNaN(plain) : cell.trim() !== '') return plain;
    }
    if (isGap(cell)) return Number.NaN;
    const match = partsOf(cell);
    if (!match) return undefined;
    const [, sign, digits, exponent = '', written] = match;
    const [unit, factor] = written ? scaleOf(written) : [undefined, 1];
    const value = Number(this.withPoint(digits, cell) + exponent) * (sign === '' || sign === '+' ? 1 : -1);
    this.unit = unit;
    if (Number.isNaN(value)) return undefined;
    return factor === 1 ? value : Number((value * factor).toPrecision(15));
  }

  private learn(digits: string): void {
    const marks = digits.replace(/[^.,]/g, '');
    if (marks === '' || AMBIGUOUS.test(digits)) return;
    const grouping = marks.length > 1 && marks.at(-1) === marks.at(-2);
    this.decimal ??= (marks.at(-1) === ',') !== grouping ? 'comma' : 'point';
  }

  private withPoint(digits: string, cell: string): string {
    if (/^\d+$/.test(digits)) return digits;
    this.learn(digits);
    if (!this.decimal && AMBIGUOUS.test(digits) && (this.commaLikely || digits.includes(','))) {
      throw new InputError(`${quoted(cell)} may be a fraction or thousands. Pass --decimal point or --decimal comma`);
    }
    // A grouping mark is followed by three digits. Any other is a decimal mark, whatever the rest of the file does.
    const grouping = this.decimal === 'comma' ? /(?<!^0)[.'’\s](?=\d{3}(?!\d))/g : /(?<!^0)[,'’\s](?=\d{3}(?!\d))/g;
    return digits.replace(grouping, '').replace(',', '.');
  }
}
