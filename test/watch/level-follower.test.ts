import { expect, it } from 'vitest';
import { poissonFit } from '../../src/ranking/statistics/segments.js';
import { LevelFollower } from '../../src/watch/level-follower.js';

it('sees traffic stop, come back, and stop again a minute later', () => {
  const follower = new LevelFollower({ worseThan: (level) => level / 5, fit: () => poissonFit, isEnough: () => true });
  let now = 0;
  const isBadAfter = (seconds: number, perSecond: number) => {
    for (let left = seconds; left > 0; left -= 5) {
      now += 5000;
      follower.take(now, 5, 5 * perSecond);
    }
    return follower.isBad;
  };
  expect([isBadAfter(200, 2), isBadAfter(50, 0), isBadAfter(60, 2), isBadAfter(20, 0)]).toEqual([
    false,
    true,
    false,
    true,
  ]);
});
