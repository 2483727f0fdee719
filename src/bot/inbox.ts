import { unlessGone } from '../common/listing.js';
import { type Repeating, repeat } from '../common/repeat.js';
import { sentence } from './blocks.js';
import type { Bot } from './feature.js';
import type { InboxFolder, Slot } from './inbox-folder.js';
import { type Arrival, carryOut, giveUp } from './requests.js';

/** How soon a request follows one that another bot had. Within one bot it follows at once. */
const POLL = { busyMs: 200, restMs: 2000 };
/** A bot that dies holds its requests for this long. */
const LEASE_MS = 5000;
/** A request that has outlived this many bots may be what ends them. */
const MAX_TAKEOVERS = 5;

const UNREADABLE = 'I was restarted before I could do something that you asked for here. Please ask again.';

interface Held extends Slot {
  arrival: Arrival;
  /** Resolves once its turn has come and gone. */
  work?: Promise<void>;
  onSettled?(): void;
}

/**
 * Slack never repeats what has been acknowledged. So a request is a file before it is acknowledged, and stays one until
 * its effects have been committed. If its bot dies in between, another takes it over, or the same one when it is back.
 *
 * The requests of one thread take effect in the order of their arrival, over all bots, as do one person's commands in
 * a channel. Otherwise a guess that was waiting could be overtaken by the reveal.
 */
export class Inbox {
  private readonly held = new Map<string, Held>();
  private readonly stopping = new AbortController();
  private readonly pump: Repeating;
  private readonly renewal: Repeating;

  constructor(
    private readonly bot: Bot,
    private readonly folder: InboxFolder<Arrival>,
  ) {
    this.pump = repeat('take up requests', POLL, bot.log, () => this.takeUp());
    this.renewal = repeat('keep hold of requests', LEASE_MS / 5, bot.log, () =>
      Promise.all([...this.held.values()].map((each) => this.folder.touch(each).catch(unlessGone))),
    );
  }

  /** Resolves when the request can no longer be lost, and so may be acknowledged. */
  async accept(arrival: Arrival): Promise<void> {
    const { channel, threadTs, messageTs, user } = arrival;
    const held: Held = {
      ...this.folder.newSlot(channel, threadTs ?? messageTs ?? user, user),
      arrival: { ...arrival, at: Date.now() },
    };
    const settled = new Promise<void>((resolve) => {
      held.onSettled = resolve;
    });
    const written = this.folder.write(held, held.arrival).catch((err) => {
      this.bot.log.warn({ err }, 'Could not keep a request, so it is acknowledged only once it is done');
      return settled;
    });
    this.held.set(held.name, held);
    this.pump.wake();
    await Promise.race([written, settled]);
  }

  private async takeUp(): Promise<boolean> {
    // Ours are noted before the listing, which then has whatever was acknowledged before any of them arrived.
    const slots = [...this.held.values(), ...(await this.folder.slots())].sort((a, b) => (a.name < b.name ? -1 : 1));
    const lines = new Set([...this.held.values()].filter(({ work }) => work).map(({ line }) => line));
    for (const slot of slots) {
      const held = this.held.get(slot.name) ?? (await this.takeOver(slot).catch(unlessGone));
      if (held && !lines.has(slot.line)) held.work = this.settle(held);
      lines.add(slot.line);
    }
    return slots.length > 0;
  }

  private async takeOver(slot: Slot): Promise<Held | undefined> {
    const taken = await this.folder.takeOver(slot, LEASE_MS);
    if (!taken) return undefined;
    const arrival = await this.folder.read(taken);
    if (!arrival) {
      this.bot.log.warn('Dropped a request that was only half written, or was kept under an earlier SLACK_BOT_TOKEN');
      if (taken.from) {
        const place = { workspace: this.bot.workspace, channel: taken.from.channel, onlyFor: taken.from.user };
        await this.bot.outbox.post(place, sentence(UNREADABLE));
      }
      await this.folder.remove(taken);
      return undefined;
    }
    const held = { ...taken, arrival };
    this.held.set(held.name, held);
    return held;
  }

  private async settle(held: Held): Promise<void> {
    const { bot, stopping } = this;
    try {
      await (held.takeovers > MAX_TAKEOVERS ? giveUp : carryOut)(bot, held.arrival, stopping.signal);
      held.onSettled?.();
      await this.folder.remove(held);
    } catch (err) {
      if (!stopping.signal.aborted) bot.log.error({ err }, 'Could not clear a request');
    }
    this.held.delete(held.name);
    this.pump.wake();
  }

  /** Lets the requests that are under way finish. The rest stay for another bot, or for the next start. */
  async stop(): Promise<void> {
    await this.pump.stop();
    this.stopping.abort();
    await Promise.all([...this.held.values()].map(({ work }) => work));
    await this.renewal.stop();
  }
}
