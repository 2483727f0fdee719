/** A window of one workspace's recording. A person gets one only from `recordingFor`. */
export interface RecordedWindow {
  workspace: string;
  from: number;
  to: number;
}
