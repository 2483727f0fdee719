/** Masks secrets and e-mail addresses by pattern, before anything is stored or shown. */

const MASK = '[redacted]';
/** What lies deeper is masked whole. */
const MAX_DEPTH = 64;
const SLACK_TOKEN = /(?<=(?:xox[a-z]|xapp)-)[A-Za-z\d-]{10,}/g;

/** How a field's name ends when its value is a secret. */
export const SECRET_NAME =
  'pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd|auth|sig)|secret|token|credentials?|authorization|cookie|signature|' +
  '(?:api|access|private|secret|signing|encryption|account|client|license|auth)[_. -]?key|session[_.-]?id|card[_. -]?number|cvv';
const SECRET_FIELD = new RegExp(`(?:${SECRET_NAME})$`, 'i');

/** Each starts at a literal or at the start of a word, so that a long line costs linear time. */
const RULES: [pattern: RegExp, replacement: string][] = [
  [/-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{1,50}-----|$)/g, MASK],
  [/(:\/\/[^\s:/@"]{0,200}:)[^\s/"]{1,200}@/g, `$1${MASK}@`],
  [
    /((?:authorization|cookie)\\?["']?\s?[:=]\s?\[?\\?["']?)(?!\[redacted)[^\r\n"'\\]+?(?=[\r\n"'\\]|$|(?<!;) [\w.]{1,40}=)/gi,
    `$1${MASK}`,
  ],
  [/\b(Bearer )(?![a-z]{1,15}\b(?![.~+/-]\w))[\w.~+/-]{6,}=*/gi, `$1${MASK}`],
  [/\b(Basic )(?=[A-Za-z]{0,60}[\d+/=]|\w[a-z]{0,60}[A-Z])[A-Za-z\d+/]{12,}=*/g, `$1${MASK}`],
  [
    new RegExp(
      `((?:${SECRET_NAME})\\\\?["']?\\s?(?:=>|[:=])\\s?(\\\\?["']))(?:(?!\\2)(?:\\\\.|[^\\\\\\n])){1,4000}`,
      'gi',
    ),
    `$1${MASK}`,
  ],
  // After a colon a lower-case word is prose, as in `invalid token: expired`, except for a password.
  [
    new RegExp(
      `((?:${SECRET_NAME})(?:\\s?=\\s?|\\\\?["']:\\s?|:\\s?(?![a-z]{1,15}(?:[\\s,.:]|$)))|passw(?:or)?d:\\s?|--password |[?&]key=)(?!\\[redacted|null\\b|true\\b|false\\b)[^\\s"'\\\\&,;{}>]+`,
      'gi',
    ),
    `$1${MASK}`,
  ],
  [/(?<![\w-])eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*/g, MASK],
  [
    /\b(?:(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{35}|(?:gh[pousr]_|github_pat_|glpat-|glsa_|npm_(?=\w{36})|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|sk-(?=[\w-]{20}))[\w-]{10,})/g,
    MASK,
  ],
  [/(hooks\.slack\.com\/\w{1,20}\/)[\w/]+/g, `$1${MASK}`],
  // A frame such as `render@app.min.js:1:20` and a module such as `lib@1.2.3` are not addresses.
  [
    /(?<![\w.+%-])[\w.+%-]{1,64}(?:@|%40)(?:[a-z\d-]{1,63}\.){1,8}(?!(?:[cm]?js|jsx|tsx?|bundle|jsbundle|html|service)\b)[a-z]{2,24}\b(?!\.\w|:\d)/gi,
    '[email]',
  ],
];

/**
 * Text without any of these cannot match a rule, also when it is escaped as JSON, and most text has none. Looking
 * back from the few marks of punctuation is several times as quick as trying each word at every letter.
 */
const MAY_HOLD_SECRET = new RegExp(
  [
    '[:=](?<=(?:pass(?:word|wd|phrase)?|pwd|auth|sig|secret|token|credentials?|authorization|cookie|signature|key|' +
      'session.?id|card.?number|cvv)(?:\\W|\\\\\\w|\\\\u000b){0,8}.)',
    '[@_-](?<=[^\\s/"]@|(?:gh[pousr]|_pat|glsa|npm|k_live|k_test)_|(?:glpat|xox.|xapp|sk|-)-)',
    '%40|bearer |basic |eyj|a(?:[ks]ia|iza)|hooks\\.',
  ].join('|'),
  'i',
);

/** Text with its tokens, passwords, keys and e-mail addresses masked. */
export function redact(text: string): string {
  if (!MAY_HOLD_SECRET.test(text)) return text;
  let safe = text;
  for (const [pattern, replacement] of RULES) safe = safe.replace(pattern, replacement);
  return safe;
}

/** The same with a star for each character, for text inside a binary format that has stored its length. */
export function redactInPlace(text: string): string {
  if (!MAY_HOLD_SECRET.test(text)) return text;
  let safe = text;
  for (const [pattern, replacement] of RULES)
    safe = safe.replace(pattern, (match, lead) => (replacement.startsWith('$1') ? lead : '').padEnd(match.length, '*'));
  return safe;
}

function redactValue(value: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) return MASK;
  if (typeof value === 'string') return redact(value);
  if (Array.isArray(value)) return value.map((item) => redactValue(item, depth + 1));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      redact(name),
      SECRET_FIELD.test(name) && item != null && typeof item !== 'boolean' ? MASK : redactValue(item, depth + 1),
    ]),
  );
}

/** Attributes as JSON text, masked both by their names and by what they hold. */
export function redactedJson(attributes: object, text = JSON.stringify(attributes)): string {
  return MAY_HOLD_SECRET.test(text) ? JSON.stringify(redactValue(attributes, 0)) : text;
}

/** The same for attributes that are stored as text, which need not be JSON. */
export function redactAttributes(text: string): string {
  if (!MAY_HOLD_SECRET.test(text)) return text;
  try {
    return redactedJson(JSON.parse(text), text);
  } catch {
    return redact(text);
  }
}

/** The last guard on all that goes to Slack. Lengths are kept, since limits are checked and uploads announced. */
export function withoutSlackTokens(text: string): string {
  return text.replace(SLACK_TOKEN, (secret) => '#'.repeat(secret.length));
}
