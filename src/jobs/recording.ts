/** What the bot knows of the recorder. */
export type { Alert } from '../recorder/alerts.js';
export type { Outlook, Sight } from '../recorder/live-engine.js';
export { SELF } from '../recorder/payload.js';
export type { RecorderStatus } from '../recorder/recorder.js';

/** A window of one workspace's recording. The bot makes one only in `recordingFor`. */
export interface RecordedWindow {
  workspace: string;
  from: number;
  to: number;
}
