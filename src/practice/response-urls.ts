/** Slack's `response_url`. */
import { readContent } from './content.js';
import { USERS } from './directory.js';
import { optionalText } from './methods.js';
import { Refusal } from './refusal.js';
import { type Json, newId, type Site } from './wire.js';

const MAX_USES = 5;
const LIFETIME_MS = 30 * 60_000;

/** Who did something, where, and on which message if any. */
export interface Origin {
  channel: string;
  user: string;
  ts?: string;
}

/** The addresses at which an app may answer a command or an interaction, even in a channel that it has not joined. */
export class ResponseUrls {
  private readonly issued = new Map<string, { origin: Origin; uses: number; expires: number }>();

  constructor(private readonly site: Site) {}

  issue(origin: Origin): string {
    for (const [id, { expires }] of this.issued) {
      if (expires > Date.now()) break;
      this.issued.delete(id);
    }
    const id = newId('R');
    this.issued.set(id, { origin, uses: 0, expires: Date.now() + LIFETIME_MS });
    return `${this.site.url}/respond/${id}`;
  }

  use(id: string, body: Json): void {
    const entry = this.issued.get(id);
    if (!entry || entry.expires <= Date.now()) throw new Refusal('expired_url');
    if (++entry.uses > MAX_USES) throw new Refusal('used_url');
    this.answer(entry.origin, body);
  }

  answer(origin: Origin, body: Json): void {
    const { workspace } = this.site;
    const source = workspace.messages.get(origin.ts ?? '');
    const original = source?.user === USERS.bot ? source : undefined;
    if (original && String(body.delete_original) === 'true') {
      workspace.delete(original.ts);
      if (!body.text && !body.blocks) return;
    } else if (original && String(body.replace_original) !== 'false') {
      // As in Slack, an answer to a button replaces the button's message unless it says not to.
      workspace.put({ ...original, blocks: undefined, ...readContent(workspace, body) });
      return;
    }
    workspace.post({
      channel: origin.channel,
      thread_ts: optionalText(body.thread_ts),
      user: USERS.bot,
      ...readContent(workspace, body),
      visibleTo: body.response_type === 'in_channel' ? undefined : origin.user,
    });
  }
}
