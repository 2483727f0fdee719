/** The operators and functions of numbers. */
import { toMicrosecond } from '../values.js';
import { byColumn, byRow, type Library, type Overload } from './scalar.js';

type Kernel = (out: Float64Array, a: Float64Array, b: Float64Array) => void;

const add: Kernel = (out, a, b) => {
  for (let row = 0; row < out.length; row++) out[row] = a[row] + b[row];
};
const subtract: Kernel = (out, a, b) => {
  for (let row = 0; row < out.length; row++) out[row] = a[row] - b[row];
};
const multiply: Kernel = (out, a, b) => {
  for (let row = 0; row < out.length; row++) out[row] = a[row] * b[row];
};
const divide: Kernel = (out, a, b) => {
  for (let row = 0; row < out.length; row++) out[row] = a[row] / b[row];
};
const remainder: Kernel = (out, a, b) => {
  for (let row = 0; row < out.length; row++) out[row] = a[row] % b[row];
};

function numeric(kernel: Kernel): Overload[] {
  return [byColumn('integer integer -> integer', kernel), byColumn('number number -> number', kernel)];
}

function temporal(kernel: Kernel, ...signatures: string[]): Overload[] {
  return signatures.map((declared) =>
    byColumn(declared, (out, a, b) => {
      kernel(out, a, b);
      for (let row = 0; row < out.length; row++) out[row] = toMicrosecond(out[row]);
    }),
  );
}

function keepingType(ofRow: (value: number) => number, ...types: string[]): Overload[] {
  return ['integer', 'number', ...types].map((type) => byRow(`${type} -> ${type}`, ofRow));
}

function real(ofRow: (value: number) => number): Overload[] {
  return [byRow('number -> number', ofRow)];
}

function toDigits(toWhole: (value: number) => number): Overload[] {
  const ofRow = (value: number, digits = 0): number => {
    const scale = 10 ** Math.abs(digits);
    const result = digits < 0 ? toWhole(value / scale) * scale : toWhole(value * scale) / scale;
    return Number.isFinite(result) ? result : digits < 0 ? 0 : value;
  };
  return [byRow('integer integer? -> integer', ofRow), byRow('number integer? -> number', ofRow)];
}

export function roundHalfAway(value: number): number {
  return Math.sign(value) * Math.round(Math.abs(value));
}

const power = [byRow('number number -> number', (base: number, exponent: number) => base ** exponent)];

export const ARITHMETIC: Library = {
  '+': [
    ...numeric(add),
    ...temporal(add, 'time interval -> time', 'interval time -> time', 'interval interval -> interval'),
  ],
  '-': [
    ...numeric(subtract),
    ...temporal(subtract, 'time interval -> time', 'time time -> interval', 'interval interval -> interval'),
    ...keepingType((value) => -value, 'interval'),
  ],
  '*': [...numeric(multiply), ...temporal(multiply, 'interval number -> interval', 'number interval -> interval')],
  '/': [
    byColumn('number number -> number', divide),
    ...temporal(divide, 'interval number -> interval'),
    byColumn('interval interval -> number', divide),
  ],
  '//': [
    byRow('integer integer -> integer', (a: number, b: number) => (b === 0 ? null : Math.trunc(a / b))),
    byColumn('number number -> number', divide),
  ],
  '%': numeric(remainder),
  mod: numeric(remainder),
  '^': power,
  pow: power,
  power,
  abs: keepingType(Math.abs, 'interval'),
  sign: [byRow('number -> integer', Math.sign)],
  round: toDigits(roundHalfAway),
  trunc: toDigits(Math.trunc),
  floor: real(Math.floor),
  ceil: real(Math.ceil),
  ceiling: real(Math.ceil),
  sqrt: real(Math.sqrt),
  exp: real(Math.exp),
  ln: real(Math.log),
  log: [
    ...real(Math.log10),
    byRow('number number -> number', (base: number, x: number) => Math.log10(x) / Math.log10(base)),
  ],
  log2: real(Math.log2),
  log10: real(Math.log10),
  pi: [byRow(' -> number', () => Math.PI)],
  isfinite: [byRow('number -> boolean', Number.isFinite)],
};
