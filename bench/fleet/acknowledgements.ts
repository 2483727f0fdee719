import { setTimeout } from 'node:timers/promises';
import type { Driver } from '../../src/practice/driver.js';
import { median, type Result } from '../compare.js';

const COMMANDS = ['help', 'list', 'replay', 'leaderboard'];
const TARGET_MS = 100;

/** Commands go out on a timer, not after the last answer, so that a stall counts against every one that it delays. */
export async function acknowledgements(slack: Driver, forMs: number, everyMs: number): Promise<number[]> {
  const acks: Promise<number>[] = [];
  for (const until = Date.now() + forMs; Date.now() < until; await setTimeout(everyMs)) {
    const acked = slack.command(`/faultline ${COMMANDS[acks.length % COMMANDS.length]}`);
    acks.push(acked.then(({ ackMs }) => ackMs).catch(() => Number.POSITIVE_INFINITY));
  }
  return Promise.all(acks);
}

export function ackResult(work: string, acks: number[]): Result {
  const p99 = acks.toSorted((a, b) => a - b)[Math.ceil(acks.length * 0.99) - 1];
  return {
    work,
    figure: `p99 ${p99.toFixed(1)} ms, median ${median(acks).toFixed(1)} ms over ${acks.length} commands`,
    target: `p99 at most ${TARGET_MS} ms`,
    met: p99 <= TARGET_MS,
  };
}
