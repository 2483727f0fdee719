/** Each kind of fault once. For a long run: FAULTS=500 FAULT_SEED=any npx vitest run test/fleet/fault-run.test.ts */
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFailed, test } from 'vitest';
import { Random } from '../../generator/random.js';
import { CHANNELS, directChannel, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { hasPostgres, hasRedis } from '../support/servers.js';
import { faultsOf } from './faults.js';
import { GUESSED, type Installation, REPLAYED, startInstallation } from './installation.js';
import { keyOf, People, type Round } from './people.js';

const WANTED = Number(process.env.FAULTS ?? 0);
const SEED = process.env.FAULT_SEED ?? 'faultline';
const LONGEST_CALM_MS = 1500;
const TICKET_EVERY_MS = 5000;

/** Deals the faults like cards, so that every kind comes up. */
async function wreak(installation: Installation, random: Random) {
  const faults = faultsOf(installation, random);
  const dealt: Record<string, number> = {};
  let deck: string[] = [];
  for (let count = 0; count < (WANTED || Object.keys(faults).length); count++) {
    if (deck.length === 0) deck = Object.keys(faults);
    const [name] = deck.splice(random.integer(0, deck.length - 1), 1);
    await setTimeout(random.integer(0, LONGEST_CALM_MS));
    await faults[name]();
    dealt[name] = (dealt[name] ?? 0) + 1;
  }
  return dealt;
}

function timesEach(names: string[]) {
  return Object.fromEntries([...new Set(names)].map((name) => [name, names.filter((each) => each === name).length]));
}

async function checkThread({ slack, db }: Installation, { incident, root, guesses }: Round, undisturbed: Round) {
  const [story, expected] = [root, undisturbed.root].map((each) => slack.replies(each).filter(keyOf).map(textOf));
  const meant = await db.query<{ key: string }>('select key from outbox where under = $1 order by seq', [keyOf(root)]);
  expect(slack.replies(root).map(keyOf).filter(Boolean), incident).toEqual(meant.map(({ key }) => key));
  const standing = ({ root }: Round) => /The engine: .*(?:\nCause: .*)?/.exec(textOf(slack.current(root)))?.[0];
  await slack.waitFor(
    () => standing({ incident, root }) === standing(undisturbed),
    `the verdict on ${incident}`,
    60_000,
  );
  expect(standing(undisturbed)).toBeDefined();
  if (!guesses) return expect(story).toEqual(expected);
  // When a game's host skips ahead depends on the faults, and so does the evidence. Its answer does not.
  const answers = (texts: string[]) => texts.filter((text) => text.includes('*The answer*'));
  const verdicts = (texts: string[]) => answers(texts).map((text) => text.split('*Who got it when*')[0]);
  expect(verdicts(story)).toEqual(verdicts(expected));
  expect(new Set(story).size).toBe(story.length);
  const counted = [...answers(story)[0].matchAll(/<@(\w+)> said `(.+?)`/g)].map(([, user, guess]) => [user, guess]);
  expect(counted.sort()).toEqual(Object.entries(guesses).sort());
}

test.runIf(hasRedis() && hasPostgres())(
  'whatever fails, every thread ends as an undisturbed one does, and nothing is lost or doubled',
  async () => {
    const installation = await startInstallation();
    const { slack, jira, log } = installation;
    onTestFailed(() =>
      console.error(
        log()
          .match(/^.*"level":50.{0,400}/gm)
          ?.slice(-20)
          .join('\n'),
      ),
    );
    const people = new People(installation);
    const pastimes = [
      ...REPLAYED.map((incident) => () => people.replay(incident)),
      ...GUESSED.map((incident) => {
        const random = new Random(`${SEED} ${incident}`);
        return () => people.game(incident, random);
      }),
      () => people.ticket().then(() => setTimeout(TICKET_EVERY_MS)),
    ];
    await Promise.all(pastimes.map((pastime) => pastime()));
    const undisturbed = [...people.rounds];

    let isOver = false;
    const [dealt] = await Promise.all([
      wreak(installation, new Random(SEED)).finally(() => (isOver = true)),
      ...pastimes.map(async (pastime) => {
        while (!isOver) await pastime();
      }),
    ]);
    const games = people.rounds.filter(({ guesses }) => guesses).length;
    console.log({
      seed: SEED,
      dealt,
      games,
      replays: people.rounds.length - games,
      tickets: people.tickets.length,
      repeatedAfterSlackShowedAFailure: timesEach(people.repeated),
      slackAnswers: timesEach(slack.calls.map(({ outcome }) => outcome)),
      waitsForDisk: log().split('The disk is full').length - 1,
    });

    for (const round of people.rounds.slice(undisturbed.length)) {
      await checkThread(installation, round, undisturbed.find(({ incident }) => incident === round.incident)!);
    }
    const roots = [CHANNELS.public, CHANNELS.private].flatMap((channel) => slack.messages(channel).filter(keyOf));
    expect(roots.map(({ ts }) => ts).sort()).toEqual(people.rounds.map(({ root }) => root.ts).sort());
    expect(jira.issues.map(({ fields, comments }) => [fields.labels.at(-1), comments])).toEqual(
      people.tickets.map((fingerprint) => [expect.stringContaining(fingerprint), []]),
    );
    const announced = slack.messages(directChannel(USERS.owner)).map(({ text }) => /🎫.*\|(.+)>/.exec(text)?.[1]);
    expect(announced.filter(Boolean)).toEqual(jira.issues.map(({ key }) => key));

    // Servers that are there and never answer are worse than servers that are gone.
    installation.redis.signal('SIGSTOP');
    await installation.postgres.stop();
    const everyone = [...installation.bots, ...installation.workers];
    expect(await Promise.all(everyone.map((each) => each.terminate()))).toEqual([0, 0, 0, 0]);
  },
  600_000 + WANTED * 10_000,
);
