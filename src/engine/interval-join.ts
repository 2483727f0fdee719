/** The first index of the ascending `times` whose time is not before `time`. */
export function firstAtOrAfter(times: ArrayLike<number>, time: number): number {
  let low = 0;
  let high = times.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A left interval join of one key's rows. Calls `emit` for each pair in which the right time lies from `from` to
 * `to` after the left time, both ends included, and once with -1 for a left row with no match.
 * `rightTimes` ascend.
 */
export function leftIntervalJoin(
  leftTimes: ArrayLike<number>,
  rightTimes: ArrayLike<number>,
  { from, to }: { from: number; to: number },
  emit: (left: number, right: number) => void,
): void {
  for (let left = 0; left < leftTimes.length; left++) {
    const first = firstAtOrAfter(rightTimes, leftTimes[left] + from);
    let right = first;
    for (; right < rightTimes.length && rightTimes[right] <= leftTimes[left] + to; right++) emit(left, right);
    if (right === first) emit(left, -1);
  }
}
