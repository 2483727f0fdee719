/** Deploys, feature flags and changes of configuration. */

import { redactedJson } from '../../common/redact.js';
import type { Feed } from '../../ingest/feed.js';
import { FIELD_NAMES, FieldPicker, names } from '../../ingest/fields.js';
import { decodeDeploymentRecord, isGithubDeployment } from '../../ingest/formats/deployments.js';
import { type Json, textOf } from '../../ingest/json.js';
import { decodeGithubEvent } from './github.js';

const LONGEST_VALUE = 100;

const picker = new FieldPicker({
  kind: names('kind type'),
  flag: names('flag flagkey flagname featureflag'),
  config: names('config configkey setting'),
  key: names('key name'),
  value: names('value newvalue variant enabled'),
  time: FIELD_NAMES.time,
});

function describeSetting(kind: string, key: string, value: unknown, feed: Feed): string {
  if (value === undefined) return `${kind} ${key}`;
  // As a field, the value is masked if the setting's name is that of a secret.
  const [safe] = feed.options.redact === false ? [value] : Object.values(JSON.parse(redactedJson({ [key]: value })));
  return `${kind} ${key}=${(textOf(safe) ?? JSON.stringify(safe)).slice(0, LONGEST_VALUE)}`;
}

/** A flag or a setting changes a service as a deploy does, so it is a deployment whose version says what changed. */
function decodeOwnChange(record: Json, feed: Feed): void {
  const fields = picker.pick(record);
  const kind = (['flag', 'config'] as const).find(
    (name) => fields[name] !== undefined || String(fields.kind).toLowerCase().includes(name),
  );
  if (!kind) return void decodeDeploymentRecord(record, feed);
  const key = textOf(fields[kind] ?? fields.key ?? record.version);
  if (key === undefined) return void feed.skip(`${kind} change with no name`);
  const version = describeSetting(kind, key, fields.value ?? record.value ?? undefined, feed);
  decodeDeploymentRecord({ ...fields.rest(), time: fields.time, version }, feed);
}

/** `event` is GitHub's name for its webhook. Gives the reason if the record is sound, but no change. */
export function decodeChange(record: Json, event: string | undefined, feed: Feed): string | undefined {
  if (event !== undefined || isGithubDeployment(record)) return decodeGithubEvent(record, event, feed);
  return void decodeOwnChange(record, feed);
}
