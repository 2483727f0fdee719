/** Where a message goes. With neither `threadTs` nor `under`, it goes to the channel itself. */
export interface Place {
  workspace: string;
  channel: string;
  /** A thread that Slack already has. */
  threadTs?: string;
  /** The thread under one of our own messages, by its outbox key. That message need not have been sent yet. */
  under?: string;
  /** Makes the message ephemeral: only this user sees it, and it can carry no attachment. */
  onlyFor?: string;
  /** Where to tell the person who asked, if the bot turns out not to be in the channel. */
  responseUrl?: string;
}

/** A file on the shared volume. */
export interface Attachment {
  path: string;
  /** The file's name in Slack. */
  name: string;
  title: string;
  /** The outbox's key of an earlier file, which is deleted once this one is shared. Slack cannot change a file. */
  replaces?: string;
}

export interface Picture extends Attachment {
  altText: string;
}

/** What the outgoing webhook is sent. docs/integrations.md gives the fields to users. */
export interface OutageEvent {
  /** The same on every try, so that a receiver can tell a repeat. */
  id: string;
  event: 'started' | 'diagnosed' | 'ended';
  time: string;
  summary: string;
  outage: {
    id: string;
    opened: string;
    onset: string | null;
    culprits: string[];
    details: string[];
    alerts: string[];
    outcome: 'recovered' | 'unexplained' | 'lasting' | null;
  };
}

export interface Message {
  /** Escaped mrkdwn: the notification, and the whole message when there are no blocks. */
  text: string;
  /** Block Kit. */
  blocks?: object[];
  /** A PNG, shown under the blocks. */
  picture?: Picture;
  /** Shared into the same thread, after the message. */
  files?: Attachment[];
  /** An emoji's name, for the bot to add to the message. */
  reaction?: string;
  /** It has blocks and no files, and may be joined with its neighbours when its thread falls behind. */
  foldable?: boolean;
  /** It goes to the webhook and not to Slack. `threads` hear of it if that fails. */
  webhook?: { event: OutageEvent; threads: Place[] };
}
