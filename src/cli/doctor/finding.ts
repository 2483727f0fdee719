/** One line of `faultline doctor`. With a warning, faultline still runs. */
export interface Finding {
  check: string;
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  fix?: string;
}

/** A server is asked four times, for this long each, before it counts as down. */
export const PATIENCE_MS = 5000;

export function ok(check: string, detail: string): Finding {
  return { check, status: 'ok', detail };
}

export function warning(check: string, detail: string, fix: string): Finding {
  return { check, status: 'warning', detail, fix };
}

export function problem(check: string, detail: string, fix: string): Finding {
  return { check, status: 'problem', detail, fix };
}

/** Whatever `work` throws becomes a problem, so that one failure hides no other check. */
export async function attempt(
  check: string,
  fix: string,
  work: () => Promise<Finding | Finding[]>,
): Promise<Finding[]> {
  try {
    return [await work()].flat();
  } catch (error) {
    return [problem(check, (error as Error).message, fix)];
  }
}
