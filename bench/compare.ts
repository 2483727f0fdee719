/** One line of the benchmark's report. */
export interface Result {
  work: string;
  /** What was measured, with units. */
  figure: string;
  target?: string;
  met?: boolean;
}

/** Each `*.bench.ts` file in this folder exports one. */
export interface Benchmark {
  run(report: (result: Result) => void): Promise<void>;
}

export const SEED = 20_260_302;

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/**
 * Runs the sides in turn, one unmeasured round first, and gives each one's median milliseconds.
 * Alternating means that a busy spell on the machine slows every side alike.
 */
export async function alternate<Side extends string>(
  sides: Record<Side, () => unknown>,
  rounds = 5,
): Promise<Record<Side, number>> {
  const runs = (Object.keys(sides) as Side[]).map((side) => ({ side, times: [] as number[] }));
  for (let round = 0; round <= rounds; round++) {
    for (const { side, times } of runs) {
      const began = performance.now();
      await sides[side]();
      if (round > 0) times.push(performance.now() - began);
    }
  }
  return Object.fromEntries(runs.map(({ side, times }) => [side, median(times)])) as Record<Side, number>;
}

/** Our time as a multiple of a reference's, against the most that it may be. */
export function ratioResult(work: string, oursMs: number, referenceMs: number, atMost: number): Result {
  const ratio = oursMs / referenceMs;
  return {
    work,
    figure: `${ratio.toPrecision(3)}× (${oursMs.toFixed(1)} ms against ${referenceMs.toFixed(1)} ms)`,
    target: `at most ${atMost}×`,
    met: ratio <= atMost,
  };
}
