/** What the bot knows of the recorder. */
export type { Alert } from '../recorder/alerts.js';
export type { Outlook, Sight } from '../recorder/live-engine.js';
export { SELF } from '../recorder/payload.js';
export type { RecorderStatus } from '../recorder/recorder.js';

/** A window of one workspace's recording. A person gets one only from `recordingFor`. */
export interface RecordedWindow {
  workspace: string;
  from: number;
  to: number;
}

/** What a verdict must admit when the live engine had too many series. */
export function shedLines(shed = 0): string[] {
  return shed > 0
    ? [`There are too many series to follow live, so ${shed} metrics are left out. A replay has them all.`]
    : [];
}
