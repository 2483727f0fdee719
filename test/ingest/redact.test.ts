import { expect, test } from 'vitest';
import { redact, redactedJson } from '../../src/common/redact.js';

const X = 'Zq7hunter2Zq7';

test.each([
  `password=${X} user=a`,
  `DB_PASSWORD: ${X}`,
  `{"apiKey":"two ${X}"}`,
  `{\\"client_secret\\": \\"${X}\\"}`,
  `'token' => '${X}'`,
  `GET /a?access_token=${X}&b=1`,
  `GET /a?key=${X}`,
  `Authorization: Basic ${X}`,
  `sent Bearer ${X}`,
  `Cookie: a=1; sid=${X}`,
  `postgres://app:${X}@db:5432/x`,
  `redis://:${X}@cache`,
  `X-Api-Key: ${X}`,
  `--password ${X}`,
  `ghp_${X}${X}`,
  `xoxb-1-${X}`,
  `eyJhbGciOiJI.eyJzdWIi.${X}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${X}\n-----END RSA PRIVATE KEY-----`,
  `mail for ${X}@example.co.uk.`,
  `to=${X}%40example.com`,
  `aws_secret_access_key = ${X}`,
  `https://hooks.slack.com/services/T1/B1/${X}`,
  'password: hunter',
  `secret=${X}`,
  ...'pass pwd passwd passphrase auth sig signature credentials session-id card_number cvv'
    .split(' ')
    .map((name) => `${name}\t=${X}`),
  ...'gho_ github_pat_ glpat- glsa_ xapp- sk_live_ rk_test_ sk-'.split(' ').map((start) => `${start}${X}${X}`),
  `npm_${X}${X}${X}`,
  `AIza${X}${X}${X}`.slice(0, 39),
])('masks %s', (text) => {
  expect(redact(text)).not.toContain('hunter');
  expect(redactedJson({ text })).not.toContain('hunter');
  expect(redact(redact(text))).toBe(redact(text));
});

test.each([
  'invalid token: expired',
  'at com.shop.TokenService.check(TokenService.java:41)',
  'render@app.min.js:1:20',
  'at /node_modules/.pnpm/pg@8.1.0/x.js:3:4',
  'Basic authentication failed',
  'bearer token missing',
  'cache key=cart:17 bypass=true',
  'tokens=42',
  'a.B@1b2c3d4e',
  'task-runner-for-nightly-reports-1',
  '    at verify (/app/token.js:12:3)',
  'a.InvalidToken: signature expired',
])('keeps %s', (text) => {
  expect(redact(text)).toBe(text);
});

test('what surrounds a secret is kept, and attributes stay JSON', () => {
  expect(redact(`a password=${X} b`)).toBe('a password=[redacted] b');
  const attributes = {
    card: { creditCardNumber: 4929, ok: 1 },
    'http.request.header.authorization': ['x'],
    note: 'to a@example.com',
  };
  expect(JSON.parse(redactedJson(attributes))).toEqual({
    card: { creditCardNumber: '[redacted]', ok: 1 },
    'http.request.header.authorization': '[redacted]',
    note: 'to [email]',
  });
});
