/** Reads, checks and writes `incident.json`. */

import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../common/input-error.js';
import { parseIsoTime } from '../common/iso-time.js';
import type { Symptom } from '../ranking/result.js';
import { SYMPTOM_KINDS } from '../ranking/result.js';

export const INCIDENT_FORMAT = 1;

/** `incident.json`, with its times parsed. */
export interface Manifest {
  format: number;
  title: string;
  start: number;
  end: number;
  /** What the pager said. */
  alert?: string;
  symptom?: Symptom;
  /** For an outage that the watch kept: when its harm began, and the suspects if they are not production's. */
  focus?: { at: number; services?: string[] };
  /** Caller and callee, for data with no spans. */
  calls?: [string, string][];
  /** What a capture failed to get, a sentence each. Every verdict on the incident says so. */
  gaps?: string[];
  synthetic?: boolean;
  /** A copy of part of this installation's recording. */
  recorded?: boolean;
  /** Lines of teaching that a replay posts as its cursor passes them. */
  guide?: { at: number; text: string }[];
}

/** The object in a JSON file, or null if there is no such file. */
export async function readJsonObject(path: string): Promise<Record<string, unknown> | null> {
  let parsed: unknown;
  try {
    parsed = JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return null;
    const problem = code ? `cannot be read (${code})` : `is not valid JSON (${message.replace(/\s+/g, ' ')})`;
    throw new InputError(`${path} ${problem}.`, { cause });
  }
  if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) {
    throw new InputError(`${path} must hold a JSON object.`);
  }
  return parsed as Record<string, unknown>;
}

/** A time in one of the folder's JSON files, where the format says UTC. */
export function timeField(path: string, name: string, value: unknown): number {
  const time = typeof value === 'string' ? parseIsoTime(value, 'Z') : null;
  if (time !== null) return time;
  const found = value === undefined ? 'missing' : JSON.stringify(value);
  throw new InputError(`${path}: "${name}" is ${found}, and must be an ISO time such as 2026-03-02T10:00:00Z.`);
}

function listField<Item>(
  path: string,
  name: string,
  value: unknown,
  shape: string,
  fits: (item: Item) => boolean,
): Item[] {
  if (Array.isArray(value) && value.every((item) => item && fits(item))) return value;
  throw new InputError(`${path}: "${name}" must be a list of ${shape}.`);
}

function symptomField(path: string, value: unknown): Symptom {
  const { service, kind } = value as Record<string, unknown>;
  const known = SYMPTOM_KINDS.find((each) => each === String(kind).toLowerCase());
  if (typeof service === 'string' && (known || kind === undefined || kind === null)) return { service, kind: known };
  throw new InputError(
    `${path}: "symptom" must be like {"service": "web", "kind": "latency"}, with a kind of latency or errors.`,
  );
}

function focusField(path: string, value: unknown): Manifest['focus'] {
  const { at, services } = value as Record<string, unknown>;
  const isName = (name: string): boolean => typeof name === 'string';
  return {
    at: timeField(path, 'at', at),
    services: services ? listField(path, 'services', services, 'names', isName) : undefined,
  };
}

async function explainMissing(dir: string): Promise<string> {
  const found = await stat(dir).catch(() => null);
  if (!found) return `${dir} does not exist.`;
  const problem = found.isDirectory() ? 'has no incident.json, so it is not' : 'is a file, not';
  return `${dir} ${problem} an incident folder (\`faultline import\` makes one).`;
}

export async function readManifest(dir: string): Promise<Manifest> {
  const path = join(dir, 'incident.json');
  const json = await readJsonObject(path);
  if (!json) throw new InputError(await explainMissing(dir));
  const format = Number(json.format);
  if (format > INCIDENT_FORMAT) {
    throw new InputError(
      `${path} has format ${format}, newer than the ${INCIDENT_FORMAT} that this faultline reads: upgrade faultline.`,
    );
  }
  if (format !== INCIDENT_FORMAT) throw new InputError(`${path}: "format" must be ${INCIDENT_FORMAT}.`);

  const manifest: Manifest = {
    format,
    title: String(json.title || 'Untitled incident'),
    start: timeField(path, 'start', json.start),
    end: timeField(path, 'end', json.end),
  };
  if (manifest.end < manifest.start) throw new InputError(`${path}: "end" is before "start".`);
  if (json.alert) manifest.alert = String(json.alert);
  if (json.symptom) manifest.symptom = symptomField(path, json.symptom);
  if (json.focus) manifest.focus = focusField(path, json.focus);
  if (json.synthetic === true) manifest.synthetic = true;
  if (json.recorded === true) manifest.recorded = true;
  if (json.calls) {
    manifest.calls = listField<[string, string]>(
      path,
      'calls',
      json.calls,
      '["caller", "callee"] pairs',
      (pair) => Array.isArray(pair) && pair.length === 2 && pair.every((name) => typeof name === 'string'),
    );
  }
  if (json.gaps) {
    manifest.gaps = listField<string>(path, 'gaps', json.gaps, 'sentences', (gap) => typeof gap === 'string');
  }
  if (json.guide) {
    manifest.guide = listField<{ at: unknown; text: string }>(
      path,
      'guide',
      json.guide,
      '{"at", "text"} objects',
      (line) => typeof line.text === 'string',
    ).map(({ at, text }) => ({ at: timeField(path, 'at', at), text }));
  }
  return manifest;
}

export function manifestJson({ start, end, guide, focus, ...rest }: Manifest): string {
  const iso = (time: number): string => new Date(time).toISOString();
  const json = {
    ...rest,
    start: iso(start),
    end: iso(Math.ceil(end)),
    focus: focus && { ...focus, at: iso(focus.at) },
    guide: guide?.map(({ at, text }) => ({ at: iso(at), text })),
  };
  return `${JSON.stringify(json, null, 2)}\n`;
}
