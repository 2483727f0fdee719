/** The phone, system and app version that a mobile crash report names above its frames. */
import type { Device } from '../trace.js';
import type { Passage } from './passage.js';

const FIELDS = new Map<string, keyof Device>([
  ['hardware model', 'model'],
  ['model', 'model'],
  ['os version', 'os'],
  ['carrier', 'carrier'],
  ['carrier name', 'carrier'],
  ['identifier', 'app'],
  ['app id', 'app'],
  ['version', 'version'],
  ['app version', 'version'],
]);

/** Notes what a `Name: value` line of a crash report says about the device. The first value of each name stands. */
export function noteDevice(device: Device, line: string): void {
  const match = /^\s*([A-Za-z ]{5,14}):\s+'?([^']+)/.exec(line);
  const field = match && FIELDS.get(match[1].toLowerCase());
  if (field) device[field] ??= match[2].trim();
}

export function androidDevice(passage: Passage, at: number): Device | undefined {
  const device: Device = {};
  for (const [, line] of passage.above(at, 40)) noteDevice(device, line);
  if (device.os) device.os = `Android ${device.os}`;
  return device.model ? device : undefined;
}
