import { InputError } from '../engine/input-error.js';

/** A sound file with no telemetry in it. An import notes it and goes on, where a damaged file would stop it. */
export class NoTelemetry extends InputError {}

/** A value from a file, short enough for a message. */
export function quoted(value: string): string {
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}
