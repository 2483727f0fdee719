import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Snapshot } from '../../src/snapshot/snapshot.js';
import { summaryMarkdown } from '../../src/summary/markdown.js';
import type { Thread } from '../../src/summary/model.js';
import { summarize } from '../../src/summary/summarize.js';
import { fact, ONSET, snapshotOf } from '../support/snapshots.js';

/** Messages at so many seconds after the onset. */
function threadOf(said: [number, string][], fields: Partial<Thread> = {}): Thread {
  const messages = said.map(([seconds, text], index) => ({
    ts: String(seconds),
    isApp: false,
    time: ONSET + seconds * 1000,
    author: index % 2 ? 'Incident lead' : 'On-call engineer',
    text,
    url: `https://chat.example.test/${index}`,
  }));
  return { messages, complete: true, isReplay: false, ...fields };
}

function telemetryOf(fields: Partial<Snapshot> = {}, names?: string[]) {
  const snapshot = snapshotOf(names, fields);
  return { title: 'Checkout is slow', end: snapshot.cursor, snapshot };
}

const impact = (recoveredAt: number | null) => ({
  service: 'frontend',
  fact: fact('frontend', { text: 'frontend p99 2 s, usually 80 ms' }),
  since: ONSET + 10_000,
  recoveredAt,
});

const RESPONSE: [number, string][] = [
  [30, 'Checkout is timing out'],
  [35, 'Same, seeing errors'],
  [40, 'Should we roll back?'],
  [50, "This is the owner's fault, he broke it and it is down."],
  [70, 'Rolled back to v1'],
  [80, 'All clear'],
  [90, 'Spoke too soon'],
  [600, 'Back to normal. TODO add a canary'],
];

test('people and telemetry share one timeline, and each line has its source', () => {
  const summary = summarize({ thread: threadOf(RESPONSE), telemetry: telemetryOf({ impact: impact(null) }) });
  expect(summary.timeline.map(({ time, kind }) => `${(time - ONSET) / 1000} ${kind}`)).toEqual([
    '-20 Deploy',
    '0 Anomaly',
    '5 Anomaly',
    '8 New error',
    '10 Anomaly',
    '10 Impact begins',
    '30 Noticed',
    '70 Mitigation',
    '90 Not over',
    '600 Resolved',
  ]);
  expect([summary.onset.value, summary.timeToDetect.value, summary.timeToRecover.value]).toEqual([
    ONSET,
    30_000,
    600_000,
  ]);
  expect(summary.timeline[7]).toMatchObject({
    who: 'On-call engineer',
    sources: [{ url: 'https://chat.example.test/4' }],
  });
  expect(summary.actionItems).toHaveLength(1);

  const markdown = summaryMarkdown(summary);
  expect(markdown).not.toMatch(/fault,|broke it/);
  expect(summary.timeline.filter(({ sources }) => sources.length === 0)).toEqual([]);
  const anchors = new Set([...markdown.matchAll(/\(#e(\d+)\)/g)].map(([, number]) => `### E${number}`));
  expect([...anchors].sort()).toEqual(markdown.match(/^### .*/gm)!.sort());
});

test('a measured recovery outranks the all-clear, and an all-clear that the data denies does not count', () => {
  const thread = threadOf(RESPONSE.slice(0, 6));
  const recovery = (fields: Partial<Snapshot>) => summarize({ thread, telemetry: telemetryOf(fields) }).timeToRecover;
  expect(recovery({ impact: impact(ONSET + 75_000) }).value).toBe(75_000);
  const unrecovered = telemetryOf({ impact: impact(null), cursor: ONSET + 900_000 });
  expect(summarize({ thread, telemetry: unrecovered })).toMatchObject({
    thread: { all_clear: [] },
    timeToRecover: { value: null },
  });
  const marked = { ...thread, marks: [{ id: '80', as: 'all_clear' as const, by: 'Incident lead' }] };
  expect(summarize({ thread: marked, telemetry: unrecovered }).timeToRecover).toMatchObject({
    value: null,
    text: expect.stringContaining('still shows the impact'),
  });
});

test('a duration that rests on a message is unconfirmed until a person marks the message', () => {
  const durations = (marks: Thread['marks']) => {
    const { timeToDetect, timeToRecover } = summarize({
      thread: threadOf(RESPONSE, { marks }),
      telemetry: telemetryOf(),
    });
    return [timeToDetect, timeToRecover].map(({ confirmed, text }) => [confirmed, text.includes('(unconfirmed)')]);
  };
  expect(durations([])).toEqual(Array(2).fill([false, true]));
  expect(
    durations([
      { id: '35', as: 'first_report', by: 'Incident lead' },
      { id: '600', as: 'all_clear', by: 'Incident lead' },
    ]),
  ).toEqual(Array(2).fill([true, false]));
});

test('marks and own words overrule the draft, and a struck message moves to the rest of the thread', () => {
  const by = 'Incident lead';
  const marks: Thread['marks'] = [
    { id: '35', as: 'first_report', by },
    { id: '40', as: 'mitigation', by },
    { id: '70', as: 'struck', by },
  ];
  const ownWords = {
    title: { text: 'Slow checkout', by },
    impact: { text: '300 orders', by },
    cause: { text: 'A leak', by },
  };
  const summary = summarize({ thread: threadOf(RESPONSE, { marks, ownWords }), telemetry: telemetryOf() });
  expect(summary).toMatchObject({
    title: 'Slow checkout',
    thread: { first_report: ['35'], mitigation: ['40'] },
    impact: { text: expect.stringMatching(/^“300 orders” \(written by Incident lead\)/) },
    cause: { confidence: 'confirmed', text: expect.stringMatching(/^“A leak”.*cart/) },
  });
  expect(summaryMarkdown(summary).split('## The rest of the thread')[1]).toContain('Rolled back to v1');
});

test('every message is somewhere in the postmortem, whole', () => {
  const long = `Rolled back to v1 ${'and more '.repeat(200)}until the end`;
  const said = [
    ...RESPONSE.filter(([seconds]) => seconds !== 50),
    [700, long],
    [710, 'Thanks. TODO: write it up'],
  ] as typeof RESPONSE;
  const markdown = summaryMarkdown(summarize({ thread: threadOf(said) }));
  expect(said.filter(([, text]) => !markdown.includes(text))).toEqual([]);
});

test('a thread alone measures nothing, and says what it can', () => {
  const summary = summarize({ thread: threadOf(RESPONSE) });
  expect([summary.onset, summary.timeToDetect, summary.impact].map(({ text }) => text.slice(0, 7))).toEqual(
    Array(3).fill('Unknown'),
  );
  expect(summary.timeToRecover.text).toMatch(/^At least 9 min 30 s \(unconfirmed\)/);
  expect([summary.cause.confidence, summary.deploys, summary.newLogs]).toEqual(['unknown', null, null]);
});

test.each<[string, Thread]>([
  ['a replay', threadOf(RESPONSE, { isReplay: true })],
  ['the morning after', threadOf(RESPONSE.map(([seconds, text]) => [seconds + 40_000, text]))],
  ['the week before', threadOf(RESPONSE.map(([seconds, text]) => [seconds - 600_000, text]))],
])('%s gives no time to detect or recover', (_, thread) => {
  const { timeToDetect, timeToRecover } = summarize({ thread, telemetry: telemetryOf() });
  expect([timeToDetect.value, timeToRecover.value]).toEqual([null, null]);
});

test('a thread read in part says so, and its all-clear may have been taken back', () => {
  const summary = summarize({ thread: threadOf(RESPONSE.slice(0, 6), { complete: false }), telemetry: telemetryOf() });
  expect(summary.notes[0]).toMatch(/only the start/);
  expect(summary.timeToRecover.value).toBeNull();
});

test('the cause is as sure as its source, and admits when the engine was wrong', () => {
  const verdict = { ...snapshotOf().verdict, kind: 'too-close' as const, contenders: ['cart', 'checkout'] };
  const confirmation = { service: 'checkout', by: 'Incident lead', url: null };
  expect(summarize({ telemetry: telemetryOf() }).cause.confidence).toBe('likely');
  expect(summarize({ telemetry: telemetryOf({ verdict }) }).cause.confidence).toBe('uncertain');
  expect(
    summarize({
      thread: threadOf([
        [0, 'Checkout is down'],
        [1, 'Root cause: DNS'],
      ]),
    }).cause.confidence,
  ).toBe('uncertain');
  expect(summarize({ telemetry: telemetryOf(), confirmation }).cause).toMatchObject({
    text: expect.stringMatching(/^checkout: .+/),
    confidence: 'confirmed',
    basis: 'Confirmed by Incident lead. The engine was wrong: it named cart, and had checkout in place 2 of 5.',
  });
});

test('the diagnosis stands beside what people said, also once confirmed, but not under another service', () => {
  const diagnosis = { harm: 'Checkout is slow.', what: 'cart 2.0 leaks memory.', next: 'Roll cart back.' };
  const thread = threadOf([
    [30, 'Checkout is down'],
    [40, 'Root cause: the new cache never evicts'],
  ]);
  const causeWith = (service?: string) =>
    summarize({
      thread,
      telemetry: telemetryOf({ diagnosis }),
      confirmation: service ? { service, by: null, url: null } : undefined,
    }).cause;
  for (const cause of [causeWith(), causeWith('cart')]) {
    expect(cause.text).toMatch(/cart 2\.0 leaks memory\. Said in the thread: .*never evicts/);
    expect(cause.advice).toContain('Roll cart back.');
  }
  expect(JSON.stringify(causeWith('checkout'))).not.toMatch(/leaks|Roll cart/);
});

test('whoever deployed is not named, and only a web address is linked', () => {
  const [deploy] = snapshotOf().deployments;
  const deployments = ['javascript:alert(1)', 'https://ci.example.test/a (b)|c'].map((url) => ({
    ...deploy,
    author: 'owner',
    url,
  }));
  const markdown = summaryMarkdown(summarize({ telemetry: telemetryOf({ deployments }) }));
  expect(markdown).not.toMatch(/owner|javascript/);
  expect(markdown).toContain('[deploy](https://ci.example.test/a%20%28b%29%7Cc)');
});

test('no text changes the shape of the Markdown', () => {
  const pieces = ['|', '\n', '<script>', '[a](b)', '![a](b)', '`', '\\', '# ', '*', '<!channel>', 'x'];
  const shapeOf = (text: string) => {
    const thread = threadOf([[30, `Checkout is down ${text.replace(/\n|`/g, '')}`]]);
    thread.messages[0].author = `a${text}`;
    const markdown = summaryMarkdown(
      summarize({ thread, telemetry: { ...telemetryOf({}, [`a${text}`, 'b']), title: `a${text}` } }),
    );
    // What stands in backticks is shown as code, where it can start nothing.
    return markdown
      .replace(/\\./g, '')
      .replace(/`[^`<>|\n]+`/g, '')
      .replace(/[^\n|<>[\]`*#]/g, '');
  };
  const plain = shapeOf('');
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 6 }), (parts) => shapeOf(parts.join('')) === plain),
  );
});
