/**
 * The parts that every service has, each with a bug that a defect switches on. Their names and messages reach the
 * telemetry through stack traces, so they say what the code is for and never what is wrong with it.
 */
import { pbkdf2Sync } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { self } from './launch.js';
import { tracer } from './telemetry.js';

const UPKEEP_MS = 100;
const HOG_MS = 70;
const JOURNAL_MS = 3000;
/** A megabyte of doubles. */
const SESSION_LENGTH = 131_072;
const REPEATS = 12;

const REGIONS: Record<string, { currency: string }> = { north: { currency: 'EUR' }, south: { currency: 'USD' } };
const sessions: number[][] = [];

/** Stands for a service's own storage, with a wait of around `usualMs`. */
export async function query(name: string, usualMs: number): Promise<void> {
  for (let count = self.defect === 'repeated-query' ? REPEATS : 1; count > 0; count--) {
    await tracer.startActiveSpan(name, async (span) => {
      await sleep(usualMs * (0.6 - 0.4 * Math.log(1 - Math.random())));
      span.end();
    });
  }
}

export function currencyOf(customer: number): string {
  const region = self.defect === 'exception' && customer % 5 < 2 ? 'west' : customer % 2 ? 'north' : 'south';
  return REGIONS[region].currency;
}

/** When sessions are never let go, the heap fills, each search takes longer, and at last V8 ends the process. */
export function openSession(customer: number): void {
  if (self.defect !== 'leak') sessions.length = 0;
  else if (!sessions.some((session) => session.includes(customer))) sessions.push(Array(SESSION_LENGTH).fill(0.5));
}

function rotateKeys(): void {
  const until = performance.now() + (self.defect === 'cpu' ? HOG_MS : 0);
  while (performance.now() < until) pbkdf2Sync(self.instance, self.version, 500, 32, 'sha256');
}

function readJournal(): void {
  const journal = JSON.stringify({ instance: self.instance, uptime: process.uptime() });
  JSON.parse(self.defect === 'crash-loop' ? journal.slice(0, 20) : journal);
}

export function startUpkeep(): void {
  setInterval(rotateKeys, UPKEEP_MS);
  setInterval(readJournal, JOURNAL_MS);
}
