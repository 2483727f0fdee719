/** What the practice workspace holds. Fields that go over the wire keep Slack's spelling. The page shares these types. */

export interface User {
  id: string;
  /** The handle that follows `@`. */
  name: string;
  real_name: string;
  tz: string;
  is_bot: boolean;
  is_admin?: boolean;
  /** A guest. */
  is_restricted?: boolean;
}

export interface Channel {
  id: string;
  name: string;
  kind: 'public' | 'private' | 'im';
  topic: string;
  members: string[];
  archived?: boolean;
}

export interface TextObject {
  type: 'plain_text' | 'mrkdwn';
  text: string;
}

export interface Option {
  text: TextObject;
  value: string;
}

export interface Confirm {
  title: TextObject;
  text: TextObject;
}

export interface Button {
  type: 'button';
  action_id: string;
  text: TextObject;
  value?: string;
  url?: string;
  style?: 'primary' | 'danger';
  confirm?: Confirm;
}

export interface Menu {
  type: 'static_select' | 'overflow' | 'radio_buttons';
  action_id: string;
  placeholder?: TextObject;
  options?: Option[];
  option_groups?: { label: TextObject; options: Option[] }[];
  initial_option?: Option;
  confirm?: Confirm;
}

export interface Image {
  type: 'image';
  alt_text: string;
  title?: TextObject;
  image_url?: string;
  slack_file?: { id?: string; url?: string };
}

/** Shown as it is: Slack looks for no markup or escapes in it. */
export interface RichText {
  type: 'text';
  text: string;
  style?: { code?: boolean };
}

export interface RichSection {
  type: 'rich_text_section';
  elements: RichText[];
}

export type Control = Button | Menu;

export type Block = { block_id: string } & (
  | { type: 'section'; text?: TextObject; fields?: TextObject[]; accessory?: Control | Image }
  | { type: 'rich_text'; elements: RichSection[] }
  | { type: 'header'; text: TextObject }
  | { type: 'context'; elements: (TextObject | Image)[] }
  | { type: 'actions'; elements: Control[] }
  | { type: 'divider' }
  | Image
);

export interface Message {
  channel: string;
  /** Unique across the workspace, which is more than Slack promises. */
  ts: string;
  /** Set on replies only. */
  thread_ts?: string;
  user: string;
  text: string;
  blocks?: Block[];
  metadata?: { event_type: string; event_payload: Record<string, unknown> };
  reactions?: { name: string; users: string[] }[];
  fileIds?: string[];
  edited?: boolean;
  /** The one person who can see an ephemeral message. */
  visibleTo?: string;
}

export interface StoredFile {
  id: string;
  name: string;
  title: string;
  user: string;
  mimetype: string;
  size: number;
  /** Until then Slack is still "processing" it. */
  readyAt: number;
}

export type Change = { message: Message } | { deleted: string } | { file: StoredFile } | { channel: Channel };

/** What the page cannot learn from the protocol: Slack reads these from the app's manifest. */
export interface AppDescription {
  /** Things to type, such as `/faultline replay` or `@faultline summarize`. */
  hints: { text: string; description: string }[];
  shortcuts: { callbackId: string; name: string }[];
}

/** The first frame on the page's socket. Every later one is a `Change`. */
export interface PageState extends AppDescription {
  users: User[];
  channels: Channel[];
  messages: Message[];
  files: StoredFile[];
}

/** What the page asks a person to do. */
export type PageAction =
  | { kind: 'type'; channel: string; thread?: string; text: string; fileIds: string[] }
  | { kind: 'use'; ts: string; blockId: string; actionId: string; value?: string }
  | { kind: 'shortcut'; ts: string; callbackId: string }
  | { kind: 'react'; ts: string; name: string; on: boolean };
