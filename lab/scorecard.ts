/** Sets the threads that a watch opened beside the faults that were injected, by the watch's four targets. */

/** A thread that opens this soon after a fault has ended is still that fault's, though late. */
const GRACE_MS = 60_000;
const NORMAL_MS_NEEDED = 2 * 3_600_000;

export interface InjectedFault {
  fault: string;
  culprits: string[];
  onset: number;
  end: number;
}

export interface Thread {
  opened: number;
  /** In the order announced. */
  culprits: string[];
}

export interface BackTest {
  start: number;
  end: number;
  /** In order of time. */
  faults: InjectedFault[];
  threads: Thread[];
}

export interface Outcome {
  fault: InjectedFault;
  /** Those that opened during it. A thread that was open before is not its own. */
  threads: Thread[];
  /** Until the first of them that names a culprit. Null if none does. */
  delayMs: number | null;
}

export interface Scorecard {
  outcomes: Outcome[];
  falseThreads: Thread[];
  wrongFirst: Thread[];
  normalMs: number;
}

export function score(tests: BackTest[]): Scorecard {
  const card: Scorecard = { outcomes: [], falseThreads: [], wrongFirst: [], normalMs: 0 };
  for (const { start, end, faults, threads } of tests) {
    const claimed = new Set<Thread>();
    card.normalMs += end - start;
    for (const [place, fault] of faults.entries()) {
      const until = Math.min(fault.end + GRACE_MS, faults[place + 1]?.onset ?? end + 1);
      const own = threads
        .filter(({ opened }) => opened >= fault.onset && opened < until)
        .sort((a, b) => a.opened - b.opened);
      const isRight = (name: string): boolean => fault.culprits.includes(name);
      const right = own.find(({ culprits }) => culprits.some(isRight));
      card.outcomes.push({ fault, threads: own, delayMs: right ? right.opened - fault.onset : null });
      card.wrongFirst.push(...own.filter(({ culprits }) => culprits.length > 0 && !isRight(culprits[0])));
      card.normalMs -= Math.min(until, end) - fault.onset;
      for (const thread of own) claimed.add(thread);
    }
    card.falseThreads.push(...threads.filter((thread) => !claimed.has(thread)));
  }
  return card;
}

function median(sorted: number[]): number {
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const seconds = (ms: number): string => `${Math.round(ms / 1000)} s`;
const names = ({ culprits }: Thread): string => culprits.join(' then ') || 'nobody';
const verdict = (met: boolean): string => (met ? 'met' : 'missed');

function describeTargets({ outcomes, falseThreads, wrongFirst, normalMs }: Scorecard): string[] {
  const quiet =
    falseThreads.length === 0 && normalMs < NORMAL_MS_NEEDED ? 'too short to tell' : verdict(falseThreads.length === 0);
  const lines = [
    `False threads: ${falseThreads.length} in ${Math.round(normalMs / 60_000)} minutes of normal life (target 0 in two hours: ${quiet})`,
  ];
  if (outcomes.length === 0) return lines;
  const delays = outcomes.flatMap(({ delayMs }) => delayMs ?? []).sort((a, b) => a - b);
  const [middle, longest] = [median(delays), Math.max(...delays)];
  const speed = delays.length > 0 ? `median ${seconds(middle)}, at most ${seconds(longest)}` : 'none';
  return [
    ...lines,
    `Faults with a thread of their own that names the culprit: ${delays.length} of ${outcomes.length} (target 18 in 20: ${verdict(delays.length * 20 >= outcomes.length * 18)})`,
    `From onset to that thread: ${speed} (target median 20 s, at most 60 s: ${verdict(middle <= 20_000 && longest <= 60_000)})`,
    `Threads whose first suspect was wrong: ${wrongFirst.length} (target 1 in 20 faults: ${verdict(wrongFirst.length <= Math.max(1, outcomes.length / 20))})`,
  ];
}

export function describeScorecard(card: Scorecard): string {
  const faults = card.outcomes.map(({ fault, threads }) => {
    const seen = threads.map((thread) => `${names(thread)} after ${seconds(thread.opened - fault.onset)}`);
    return `${fault.fault.padEnd(18)}${fault.culprits.join(', ').padEnd(22)}${seen.join('; ') || 'no thread'}`;
  });
  const alarms = card.falseThreads.map(
    (thread) => `False thread at ${new Date(thread.opened).toISOString()}: ${names(thread)}`,
  );
  return [faults, alarms, describeTargets(card)].flatMap((lines) => lines.join('\n') || []).join('\n\n');
}
