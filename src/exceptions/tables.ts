/** What is left of a log once it is reduced to what, where and when. Plain JSON. */
import type { Device, Language } from './trace.js';

/** Stands for a service, host or version that the log does not give. */
export const UNKNOWN = 'unknown';
/** Takes whatever comes after a limit is reached, so that totals stay right. */
export const OTHERS = '(others)';
const OVERFLOW_TEMPLATE = '<*> …';

export interface UniqueException {
  fingerprint: string;
  /** Other fingerprints that it is known by. A template's changes as more of its values are recognised. */
  aliases: string[];
  /** `log` for error lines that have no stack trace. */
  language: Language | 'log';
  type: string;
  /** The message, or the template of error lines, with `<*>` for values. */
  message: string;
  /** The application's function that threw, or empty. */
  frame: string;
  count: number;
  /** Null where the log has no times. */
  firstSeen: number | null;
  lastSeen: number | null;
  sample: string;
  /** Where a mobile app crashed, most frequent first. */
  devices?: (Device & { count: number })[];
}

export interface Instance {
  service: string;
  host: string;
  version: string;
}

/** Spans, log events that are not errors, and those of them whose kind the instance had logged before. */
export const TRAFFIC_KINDS = ['spans', 'lines', 'repeats'] as const;
export type TrafficKind = (typeof TRAFFIC_KINDS)[number];
/** All 0 where it was not counted. */
export type Traffic = Record<TrafficKind, number>;

export interface InstanceTraffic extends Instance, Traffic {
  /** See overlap.ts. */
  hashes?: Record<TrafficKind, number[]>;
}

export interface MinuteCount {
  /** Indexes into the other two tables. */
  exception: number;
  instance: number;
  /** Minutes since the epoch, or null where the time is unknown. */
  minute: number | null;
  count: number;
  /** See overlap.ts. */
  hashes?: number[];
}

export interface ExceptionTables<Exception = UniqueException> {
  /** Most frequent first. */
  exceptions: Exception[];
  instances: InstanceTraffic[];
  counts: MinuteCount[];
}

export type Title = Pick<UniqueException, 'type' | 'message' | 'frame'>;

/** Whether a group holds whatever came after a limit, and so is many exceptions. */
export function isOverflow({ type, message }: Title): boolean {
  return type === OTHERS || message === OVERFLOW_TEMPLATE;
}

/** One line that names an exception, such as `KeyError: <*> in stock.take`. */
export function titleOf(exception: Pick<UniqueException, 'language' | 'type' | 'message' | 'frame'>): string {
  const { language, type, message, frame } = exception;
  if (language === 'log') return message;
  return `${type.slice(type.lastIndexOf('.') + 1)}${message && `: ${message}`}${frame && ` in ${frame}`}`;
}

/** Such as `iPhone14,2, iPhone OS 17.4, Example Mobile`, or empty. */
export function describeDevices(devices: Device[] | null | undefined): string {
  const names = (devices ?? []).map(({ model, os, carrier }) => [model, os, carrier].filter(Boolean).join(', '));
  return names.length > 1 ? `${names[0]} and ${names.length - 1} more` : names.join('');
}
