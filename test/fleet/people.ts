/** People who use faultline while things go wrong. Like real ones, they try again only when they see no result. */
import { setTimeout } from 'node:timers/promises';
import type { Random } from '../../generator/random.js';
import { readManifest } from '../../src/incident/manifest.js';
import { CHANNELS, directChannel, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import type { As } from '../../src/practice/people.js';
import type { Installation } from './installation.js';

const ASK_AGAIN_MS = 15_000;
const GIVE_UP_MS = 300_000;
const STEPS = 5;
const PLAYERS = [USERS.onCall, USERS.lead, USERS.owner];

export interface Round {
  incident: string;
  root: Message;
  /** By player, in a game. */
  guesses?: Record<string, string>;
}

export class People {
  readonly rounds: Round[] = [];
  readonly tickets: string[] = [];
  /** Each request that was made again, and whether Slack had shown the person a failure. */
  readonly repeated: string[] = [];

  constructor(private readonly installation: Installation) {}

  private async request(what: string, act: () => unknown, tookEffect: () => Promise<unknown>) {
    for (const began = Date.now(); Date.now() - began < GIVE_UP_MS; ) {
      const isAccepted = await Promise.resolve(act()).then(
        () => true,
        () => false,
      );
      for (const asked = Date.now(); Date.now() - asked < ASK_AGAIN_MS; await setTimeout(200)) {
        if (await tookEffect().catch(() => false)) return;
      }
      this.repeated.push(`${what}, ${isAccepted ? 'unanswered' : 'refused'}`);
    }
    throw new Error(`A request never took effect: ${what}`);
  }

  private said(root: Message, match: string | RegExp) {
    return this.installation.slack.waitForMessage(match, { thread: root.ts, timeoutMs: GIVE_UP_MS });
  }

  private async start(command: string, incident: string, as: As) {
    const { slack, db } = this.installation;
    const earlier = this.rounds.filter((round) => round.incident === incident).length;
    const stored = () =>
      db.first<{ id: string }>(`select id from replays where incident ->> 'name' = $1 order by created_at offset $2`, [
        `our-${incident}`,
        earlier,
      ]);
    let key: string | undefined;
    await this.request(
      'start',
      () => slack.command(command, as),
      async () => (key = (await stored())?.id),
    );
    const root = await slack.waitForMessage((message) => keyOf(message) === key, { timeoutMs: GIVE_UP_MS });
    const round: Round = { incident, root };
    this.rounds.push(round);
    return round;
  }

  /** One reaction has to be enough, whatever happens to it. */
  private async reveal(root: Message, user: string) {
    this.installation.slack.react(root, 'mag', { user });
    await this.said(root, 'The answer');
  }

  async replay(incident: string) {
    const { start, end } = await readManifest(`${this.installation.incidents}/our-${incident}`);
    const speed = Math.ceil((end - start) / STEPS / 2000);
    const { root } = await this.start(`/faultline replay our-${incident} ${speed}x`, incident, {});
    await this.said(root, "The engine's verdict");
    await this.reveal(root, USERS.onCall);
  }

  async game(incident: string, random: Random) {
    const { slack, db } = this.installation;
    const round = await this.start(`/faultline game our-${incident}`, incident, { channel: CHANNELS.private });
    const { root } = round;
    await slack.waitFor(() => JSON.stringify(slack.current(root)).includes('"guess:0"'), 'a menu', GIVE_UP_MS);
    const stored = () => db.first<any>('select * from replays where id = $1', [keyOf(root)]);
    await this.request(
      'seek',
      () => slack.post('@faultline seek 100s', { thread: root.ts, channel: root.channel }),
      () => stored().then(({ cursor, incident }) => cursor >= incident.start + 100_000),
    );
    await this.said(root, 'Evidence');
    const menu = JSON.stringify(slack.current(root).blocks);
    const services = [...menu.matchAll(/"text":"([^"]+)","emoji":false},"value":"\d+"/g)].map(([, name]) => name);
    round.guesses = {};
    for (const user of PLAYERS) {
      const service = random.pick(services);
      round.guesses[user] = service;
      // A guess that Slack showed as accepted is never made again.
      while (!(await slack.choose(root, service, { user }).catch(() => false))) this.repeated.push('guess, refused');
    }
    await this.reveal(root, USERS.onCall);
  }

  async ticket() {
    const { slack, db } = this.installation;
    const as = { user: USERS.owner, channel: directChannel(USERS.owner) };
    const next = () =>
      db.first<{ fingerprint: string }>('select fingerprint from exceptions order by id offset $1', [
        this.tickets.length,
      ]);
    if (this.tickets.length === 0)
      await this.request('report', () => slack.command('/faultline exceptions throwing', as), next);
    let found: { fingerprint: string } | undefined;
    await this.request(
      'look-up',
      () => {},
      async () => (found = await next()),
    );
    const { fingerprint } = found!;
    const after = slack.post('').ts;
    await this.request(
      'ticket',
      async () => {
        // A write that failed waits minutes for Jira's search to catch up. The stand-in's has no lag.
        await db.query('update ticket_writes set not_before = 0').catch(() => {});
        await slack.command(`/faultline exceptions ticket ${fingerprint.slice(0, 8)}`, as);
      },
      async () => slack.messages(as.channel).some((message) => message.ts > after && textOf(message).includes('🎫')),
    );
    this.tickets.push(fingerprint);
  }
}

export function keyOf(message: Message): string | undefined {
  return (message.metadata as any)?.event_payload?.key;
}
