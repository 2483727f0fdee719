/** Socket Mode that never gives up. Slack's own client stops for good after one refusal or server error on reconnecting. */
import { setTimeout } from 'node:timers/promises';
import { SocketModeReceiver } from '@slack/bolt';
import type { Logger } from 'pino';
import { InputError } from '../common/input-error.js';
import { refusalOf, SLACK_TIMEOUT_MS, slackLogger } from './slack-client.js';

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
/**
 * With the client's 5 s, a stall of 3.4 s at either end can close a sound socket. Slack never repeats the commands that
 * were on it, and none can arrive for the 5 s until the next.
 */
const PONG_PATIENCE_MS = 15_000;

export class PersistentSocket extends SocketModeReceiver {
  private readonly stopping = new AbortController();
  private hasConnected = false;
  private refusal: string | undefined;
  /** A failed refresh and the closing of the old socket each start connecting. Only the newer goes on trying. */
  private newestTry = 0;

  constructor(
    appToken: string,
    apiUrl: string | undefined,
    private readonly log: Logger,
  ) {
    // The Web API client's own retries could not be stopped at shutdown.
    const clientOptions = { slackApiUrl: apiUrl, retryConfig: { retries: 0 }, timeout: SLACK_TIMEOUT_MS };
    super({ appToken, logger: slackLogger(log), installerOptions: { clientOptions } });
    // The client calls its own `start` for each new socket, and has no hook for when that fails.
    const open = this.client.start.bind(this.client);
    this.client.start = () => this.keepTrying(open);
    // Its option for this is also how long it waits before it reconnects, so it is set on each socket.
    this.client.on('connecting', () => {
      const { options } = this.client.websocket as unknown as { options: { clientPingTimeoutMS: number } };
      options.clientPingTimeoutMS = PONG_PATIENCE_MS;
    });
  }

  private async keepTrying(open: SocketModeReceiver['start']): ReturnType<SocketModeReceiver['start']> {
    const { signal } = this.stopping;
    const thisTry = ++this.newestTry;
    for (let failures = 0; thisTry === this.newestTry && !signal.aborted; failures++) {
      try {
        const opened = await open();
        [this.hasConnected, this.refusal] = [true, undefined];
        return opened;
      } catch (err) {
        this.refusal = refusalOf(err);
        if (this.refusal && !this.hasConnected) throw new InputError(`Slack refused SLACK_APP_TOKEN: ${this.refusal}.`);
        if (!signal.aborted) this.log.warn({ err }, 'Could not connect to Slack, and will try again');
        const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** failures);
        await setTimeout(wait, undefined, { signal }).catch(() => {});
      }
    }
    return { ok: false };
  }

  /** Why no request can arrive just now, if none can. */
  trouble(): string | undefined {
    if (this.client.websocket?.isActive()) return undefined;
    return this.refusal ? `Slack refuses SLACK_APP_TOKEN: ${this.refusal}.` : 'Not connected to Slack.';
  }

  override stop(): Promise<void> {
    this.stopping.abort();
    return super.stop();
  }
}
