/** People who use faultline while things go wrong. They never repeat anything that Slack showed as accepted. */
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Random } from '../../generator/random.js';
import { namesIn } from '../../src/common/listing.js';
import { RETRY_MS } from '../../src/exceptions/tickets/send-write.js';
import { readManifest } from '../../src/incident/manifest.js';
import { CHANNELS, directChannel, TEAM, USERS } from '../../src/practice/directory.js';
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
  /** Each request that was made again, after Slack had shown a failure and nothing had come of it. */
  readonly repeated: string[] = [];

  constructor(private readonly installation: Installation) {}

  private async until<Found>(what: string, look: () => Promise<Found | undefined | false>) {
    for (const began = Date.now(); Date.now() - began < GIVE_UP_MS; await setTimeout(200)) {
      const found = await look().catch(() => undefined);
      if (found) return found;
    }
    throw new Error(`It never came: ${what}`);
  }

  /** A command that Slack showed as failed may only have lost its acknowledgement, so it is given time to show. */
  private async command<Found>(typed: string, as: As, effect: () => Promise<Found | undefined>) {
    const { slack, volume } = this.installation;
    while (!(await slack.command(typed, as).catch(() => false))) {
      const refusedAt = Date.now();
      const outcome = await this.until(typed, async () => {
        const isIdle = (await namesIn(join(volume.folder, 'inbox', TEAM.id))).length === 0;
        if (await effect()) return 'done';
        return isIdle && Date.now() - refusedAt > ASK_AGAIN_MS && 'lost';
      });
      if (outcome === 'done') break;
      this.repeated.push(typed.split(' ')[1]);
    }
    return this.until(typed, effect);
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
    const { id: key } = await this.command(command, as, stored);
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
    slack.post('@faultline seek 100s', { thread: root.ts, channel: root.channel });
    // By itself a game would get there too, so the sign of a seek is that it voids the step in the queue, once.
    await this.until('a seek', () => stored().then(({ generation }) => generation === 1));
    await this.said(root, 'Evidence');
    const menu = JSON.stringify(slack.current(root).blocks);
    const services = [...menu.matchAll(/"text":"([^"]+)","emoji":false},"value":"\d+"/g)].map(([, name]) => name);
    round.guesses = {};
    for (const user of PLAYERS) {
      const service = random.pick(services);
      // A menu gives a suspect's kind after its name.
      round.guesses[user] = service.replace(/ \((?:database|cache|queue)\)$/, '');
      while (!(await slack.choose(root, service, { user }).catch(() => false))) this.repeated.push('guess');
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
    if (this.tickets.length === 0) await this.command('/faultline exceptions throwing', as, next);
    const { fingerprint } = await this.until('an exception', next);
    const after = slack.post('').ts;
    const opened = () => db.first('select 1 from exception_tickets offset $1', [this.tickets.length]);
    await this.command(`/faultline exceptions ticket ${fingerprint.slice(0, 8)}`, as, opened);
    await this.until('a ticket', async () => {
      // A write that failed waits minutes for Jira's search to catch up. The stand-in's has no lag.
      await db.query('update ticket_writes set not_before = 0 where not_before - attempts * $1::float8 < $2', [
        RETRY_MS,
        Date.now() - ASK_AGAIN_MS,
      ]);
      // Under a new id, the task is queued anew.
      await db.query(
        `update tasks set id = gen_random_uuid(), due = 0 from ticket_writes writes
         where name = 'ticket-write' and input ->> 'id' = writes.id::text and not_before = 0 and due > 0`,
      );
      return slack.messages(as.channel).some((message) => message.ts > after && textOf(message).includes('🎫'));
    });
    this.tickets.push(fingerprint);
  }
}

export function keyOf(message: Message): string | undefined {
  return (message.metadata as any)?.event_payload?.key;
}
