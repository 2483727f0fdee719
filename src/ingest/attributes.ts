/**
 * Writes the `attributes` column. What a row says of its environment, namespace, host and version comes first, under
 * OpenTelemetry's current keys, so that a row's placement can be read back without parsing all of its JSON.
 */

import { redactedJson } from '../common/redact.js';
import { isResourceKey, RESOURCE_SPELLINGS } from '../engine/resource.js';
import { type Json, textOf } from './json.js';

const RESOURCE_KEYS = Object.keys(RESOURCE_SPELLINGS);
/** The current key of each spelling, the most trusted spellings first. */
const KEY_OF = new Map(
  Object.entries(RESOURCE_SPELLINGS).flatMap(([key, all]) => all.map((one) => [one, key] as const)),
);
const SPELLINGS = [...KEY_OF.keys()];
const KUBERNETES_FIELDS = ['pod', 'pod_name', 'container', 'container_name', 'node', 'cluster'];
const MAX_REMEMBERED = 10_000;
const LONGEST_REMEMBERED = 1000;
const PLACEMENT =
  /^\{(?:"(?:deployment\.environment\.name|service\.namespace|k8s\.namespace\.name)":"[^"\\]*(?:\\.[^"\\]*)*"[,}])+/;

/** The start of a row's attributes that holds its environment and namespaces. Empty if it has none. */
export function placementIn(attributes: string): string {
  return PLACEMENT.exec(attributes)?.[0].slice(0, -1) ?? '';
}

/** In a log or a span, a bare `namespace` is as often a logger's or a database's. Kubernetes's comes with its kin. */
export function hasOwnNamespace(fields: Json): boolean {
  return fields.namespace !== undefined && !KUBERNETES_FIELDS.some((name) => name in fields);
}

/** Renames such a namespace, since under that key it would split its service in two. */
export function withOwnNamespace(attributes: Json | undefined): Json | undefined {
  if (!attributes || !hasOwnNamespace(attributes)) return attributes;
  const { namespace, ...others } = attributes;
  return { 'app.namespace': namespace, ...others };
}

function hasResourceKey(labels: Json): boolean {
  for (const key in labels) if (isResourceKey(key)) return true;
  return false;
}

/** Parts labels into the resource, under the current keys, and the others. What is `known` already outranks them. */
export function splitResource(labels: Json, known: Json = {}): { resource: Json; rest: Json } {
  const [resource, rest]: Json[] = [{}, {}];
  const written = Object.keys(labels).filter(isResourceKey);
  written.sort((a, b) => SPELLINGS.indexOf(a) - SPELLINGS.indexOf(b));
  for (const key of RESOURCE_KEYS) {
    const spelling = written.find((label) => KEY_OF.get(label) === key && textOf(labels[label]));
    const value = textOf(known[key]) ?? (spelling && textOf(labels[spelling]));
    if (value !== undefined) resource[key] = value;
  }
  for (const label in labels) {
    const key = KEY_OF.get(label);
    if (key === undefined || (label !== key && textOf(labels[label]) !== resource[key])) rest[label] = labels[label];
  }
  return { resource, rest };
}

interface ResourceTexts {
  json: string;
  /** The column's text by that of a row's own attributes. */
  whole: Map<string, string>;
}

const NO_RESOURCE: Json = {};

/** Rows mostly share their attributes, and then they share one redaction and one string too. */
export class AttributeWriter {
  private readonly byResource = new Map<string, ResourceTexts>();
  private last: { resource: Json; texts: ResourceTexts } | undefined;
  private remembered = 0;

  constructor(private readonly redacts: boolean) {}

  /** `resource` has the current keys, in the order that {@link splitResource} gives them. */
  write(own: Json | undefined, resource = NO_RESOURCE): string | undefined {
    const texts = this.textsOf(resource);
    const ownJson = own ? JSON.stringify(own) : '{}';
    if (!own || ownJson === '{}') return texts.json === '{}' ? undefined : texts.json;
    const known = texts.whole.get(ownJson);
    if (known !== undefined) return known;
    let whole: string;
    if (hasResourceKey(own)) {
      const parts = splitResource(own, resource);
      whole = joined(this.safe(parts.resource), this.safe(parts.rest));
    } else whole = joined(texts.json, this.safe(own, ownJson));
    if (this.remembered < MAX_REMEMBERED && ownJson.length < LONGEST_REMEMBERED) {
      texts.whole.set(ownJson, whole);
      this.remembered++;
    }
    return whole;
  }

  private textsOf(resource: Json): ResourceTexts {
    if (this.last?.resource === resource) return this.last.texts;
    const json = JSON.stringify(resource);
    const texts = this.byResource.get(json) ?? { json: this.safe(resource, json), whole: new Map() };
    if (this.byResource.size < MAX_REMEMBERED) this.byResource.set(json, texts);
    this.last = { resource, texts };
    return texts;
  }

  private safe(attributes: Json, json = JSON.stringify(attributes)): string {
    return this.redacts ? redactedJson(attributes, json) : json;
  }
}

function joined(first: string, second: string): string {
  return first === '{}' ? second : second === '{}' ? first : `${first.slice(0, -1)},${second.slice(1)}`;
}
