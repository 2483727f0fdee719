import { type Driver, type Match, textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import { median, type Result } from '../compare.js';

/** Times features from what a person does to the answer in the channel, over several rounds. */
export class Stopwatch {
  private readonly times = new Map<string, number[]>();
  private readonly direct = new Map<string, number[]>();

  constructor(readonly slack: Driver) {}

  private async clock<Found>(into: Map<string, number[]>, work: string, run: () => Promise<Found>): Promise<Found> {
    const began = performance.now();
    const found = await run();
    into.set(work, [...(into.get(work) ?? []), performance.now() - began]);
    return found;
  }

  time<Found>(work: string, run: () => Promise<Found>): Promise<Found> {
    return this.clock(this.times, work, run);
  }

  /** The same work with no Slack, store or queue, to set beside it. */
  timeDirect(work: string, run: () => Promise<unknown>): Promise<unknown> {
    return this.clock(this.direct, work, run);
  }

  /** Does something, and gives the first message from the bot after it that matches. */
  async answerTo(act: () => unknown, match: Match, thread?: string): Promise<Message> {
    const after = this.slack.post('').ts;
    await act();
    return this.slack.waitForMessage(match, { after, thread, timeoutMs: 120_000 });
  }

  command(work: string, text: string, match: Match): Promise<Message> {
    return this.time(work, () => this.answerTo(() => this.slack.command(`/faultline ${text}`), match));
  }

  mention(work: string, { ts: thread }: Message, text: string, match: Match): Promise<Message> {
    return this.time(work, () => this.answerTo(() => this.slack.post(`@faultline ${text}`, { thread }), match, thread));
  }

  shows(root: Message, pattern: RegExp): Promise<unknown> {
    return this.slack.waitFor(() => pattern.test(textOf(this.slack.current(root))), String(pattern), 120_000);
  }

  /** The first round pays for child processes and modules that have yet to load, so it is given apart. */
  results(): Result[] {
    return [...this.times].map(([work, [first, ...later]]) => {
      const [ms, direct] = [median(later), median(this.direct.get(work)?.slice(1) ?? [])];
      const ratio = direct ? `, ${(ms / direct).toFixed(1)}× the ${direct.toFixed(0)} ms in-process` : '';
      return { work, figure: `${ms.toFixed(0)} ms${ratio}; ${first.toFixed(0)} ms the first time` };
    });
  }
}
