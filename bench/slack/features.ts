/** One round of each feature, as a person would use it. */
import { formatClock } from '../../src/common/format.js';
import { openIncident } from '../../src/incident/incident.js';
import { snapshotAt } from '../../src/incident/playback.js';
import { readTracePair } from '../../src/incident/traces.js';
import { importFiles } from '../../src/ingest/import.js';
import { shownFileIds } from '../../src/practice/block-kit.js';
import type { Message } from '../../src/practice/model.js';
import { VIEW_NAMES } from '../../src/render/view-names.js';
import { renderView } from '../../src/render/views.js';
import type { Stopwatch } from './stopwatch.js';

export interface Subject {
  label: string;
  dir: string;
  /** The name of a copy that the server has not seen, so that no cache or checkpoint holds anything of it. */
  freshCopy(): Promise<string>;
}

const QUERY = 'select tumble(time, 10s) t, service, p99(duration_ms) from spans group by all';

const hasPicture = ({ blocks }: Message): boolean => shownFileIds(blocks).length > 0;

async function timeReplay(watch: Stopwatch, { label, dir, freshCopy }: Subject): Promise<void> {
  const { slack } = watch;
  const name = await freshCopy();
  const incident = await openIncident(dir);
  const { start, end } = incident.manifest;
  const root = await watch.time(`${label}: replay, until it plays`, async () => {
    const posted = await watch.answerTo(() => slack.command(`/faultline replay ${name} 0.1x`), `\`${name}\``);
    await watch.shows(posted, /Playing/);
    return posted;
  });
  await slack.click(root, 'Pause');
  await watch.shows(root, /Paused/);
  const cursor = Math.round(start + 0.9 * (end - start));
  await watch.mention(`${label}: seek to 90%, until its first picture`, root, `seek ${cursor - start}ms`, hasPicture);
  // Replies go in order, so this one comes when the seek has told all that it has to.
  await watch.answerTo(() => slack.post('@faultline crash test', { thread: root.ts }), 'Crash test', root.ts);

  const snapshot = await snapshotAt(incident, cursor);
  for (const view of VIEW_NAMES) {
    await watch.mention(`${label}: ${view}`, root, view, '📊');
    await watch.timeDirect(`${label}: ${view}`, async () => {
      const traces = view === 'waterfall' ? await readTracePair(incident, snapshot) : undefined;
      await renderView(view, snapshot, { traces });
    });
  }
  await watch.mention(`${label}: why`, root, 'why', 'taken apart');
  await watch.time(`${label}: seek back to 50%, until the standings follow`, async () => {
    const middle = Math.round((start + end) / 2);
    slack.post(`@faultline seek ${middle - start}ms`, { thread: root.ts });
    await watch.shows(root, new RegExp(`${formatClock(middle)}[^]*The engine, so far: (?!Working it out)`));
  });
  await watch.time(`${label}: reveal`, () => watch.answerTo(() => slack.react(root, 'mag'), 'The answer', root.ts));
  await watch.mention(`${label}: summarize`, root, 'summarize', 'Summary:');
}

async function timeGame(watch: Stopwatch, { label, freshCopy }: Subject): Promise<void> {
  const { slack } = watch;
  const name = await freshCopy();
  const root = await watch.time(`${label}: game, until it takes guesses`, async () => {
    const posted = await watch.answerTo(() => slack.command(`/faultline game ${name}`), 'Guess the culprit');
    await watch.shows(posted, /Playing/);
    return posted;
  });
  await watch.time(`${label}: guess`, () => watch.answerTo(() => slack.choose(root, '0'), 'Your guess'));
  await watch.answerTo(() => slack.react(root, 'mag'), 'The answer', root.ts);
}

export async function timeIncident(watch: Stopwatch, subject: Subject): Promise<void> {
  const { label, dir, freshCopy } = subject;
  // It comes first, since a round earns no place on the leaderboard once the channel has been given the verdict.
  await timeGame(watch, subject);
  const name = await freshCopy();
  await watch.command(`${label}: rank`, `rank ${name}`, hasPicture);
  await watch.timeDirect(`${label}: rank`, async () => {
    const incident = await openIncident(dir);
    await renderView('scores', await snapshotAt(incident, incident.manifest.end));
  });
  await timeReplay(watch, subject);
  await watch.command(`${label}: sql, a table`, `sql ${name} select count(*) from spans`, 'Query result');
  await watch.command(`${label}: sql, with a chart`, `sql ${name} ${QUERY}`, hasPicture);
  await watch.command(`${label}: exceptions`, `exceptions ${name}`, `during ${name}`);
}

/** Ten minutes of ten services, ending now, as JSON Lines. */
export function recentEvents(count: number): { logs: string; metrics: string } {
  const now = Date.now();
  const linesOf = (fields: (index: number) => object): string =>
    Array.from({ length: count }, (_, index) => {
      const time = new Date(now - 600_000 * (1 - index / count)).toISOString();
      return JSON.stringify({ time, service: `service-${index % 10}`, ...fields(index) });
    }).join('\n');
  return {
    logs: linesOf((index) => ({ level: 'info', message: `order ${index} ${index % 97 ? 'was saved' : 'timed out'}` })),
    metrics: linesOf((index) => ({ name: 'cpu', value: 20 + (index % 7) })),
  };
}

export async function timeImport(
  watch: Stopwatch,
  work: string,
  file: { path: string; text: string },
  out: string,
): Promise<void> {
  await watch.time(work, () =>
    watch.answerTo(() => watch.slack.upload({ 'a.jsonl': file.text }, '@faultline'), 'is ready'),
  );
  await watch.timeDirect(work, () => importFiles([file.path], out, {}));
}

export async function timeTheRest(watch: Stopwatch, recorded: string): Promise<void> {
  await watch.command('canary', 'canary cart 1 2', 'cart 2 fails');
  await watch.command('test, in the last of the incidents to be searched', 'test checkout-412', 'deepest failure');
  await watch.command(`now, ${recorded}`, 'now', hasPicture);
  await watch.command(`plot, ${recorded}`, 'plot cpu', hasPicture);
  await watch.command(`logs, ${recorded}`, 'logs "timed out"', 'log lines');
  await watch.command('status', 'status', 'Recording:');
  await watch.command('list', 'list', 'incidents');
  await watch.command('leaderboard', 'leaderboard', 'Leaderboard');
}
