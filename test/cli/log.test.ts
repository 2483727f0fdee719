import { expect, test } from 'vitest';
import { createLog } from '../../src/cli/log.js';

test('no secret reaches the log, in a message, a field or an error', () => {
  const lines: string[] = [];
  const log = createLog({ logLevel: 'info', signingSecret: 'sesame' }, { write: (line) => lines.push(line) });
  const err = new Error('redis://default:hunter2@cache:6379 refused sesame');
  log.warn(
    { err, headers: { authorization: 'Bearer xoxb-12-ab' } },
    'xapp-1-A1 at https://hooks.slack.com/commands/T1/2/abc',
  );
  expect(JSON.parse(lines[0])).toMatchObject({
    msg: '[secret] at https://hooks.slack.com/[secret]',
    headers: { authorization: 'Bearer [secret]' },
    err: { message: 'redis://default:[secret]@cache:6379 refused [secret]' },
  });
  expect(lines[0]).not.toMatch(/hunter2|sesame/);
});
