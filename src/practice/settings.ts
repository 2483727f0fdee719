/** How the stand-in behaves. Real workspaces differ from each other, so a test can choose which kind this one is. */

/** These may be changed while the server runs. */
export interface PracticeSettings {
  /** Whether Slack's rate limits apply. */
  rateLimits: boolean;
  /** The most messages in one page of history or replies. */
  pageSize: number;
  /** How long an uploaded image is refused in blocks. */
  fileProcessingMs: number;
  /** How long a command, click or shortcut waits to be acknowledged. Tests on a busy machine need more than Slack gives. */
  ackDeadlineMs: number;
  /** On Enterprise Grid, a person's `team_id` may be any of their workspaces. Here it is then never this one. */
  grid: boolean;
  /** In a channel shared with another company, an event's files are stubs that need `files.info`. */
  slackConnect: boolean;
  /** Whether the bot may download files. If not, it gets the sign-in page. */
  downloads: boolean;
  /** Whether history gives a message's metadata back. */
  readableMetadata: boolean;
}

export const ACK_DEADLINE_MS = 3000;

export const DEFAULT_SETTINGS: PracticeSettings = {
  rateLimits: true,
  pageSize: 200,
  fileProcessingMs: 50,
  ackDeadlineMs: ACK_DEADLINE_MS,
  grid: false,
  slackConnect: false,
  downloads: true,
  readableMetadata: true,
};
