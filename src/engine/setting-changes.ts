/** Flags and settings are stored as deployments, whose version says what changed. */

/** Whether a row of the deployments table is a change of flag or configuration, and so no version of the code. */
export function isSettingChange(version: string): boolean {
  return /^(?:flag|config) /.test(version);
}
