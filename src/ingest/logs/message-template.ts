/** Fills in Serilog's message templates, which its compact format stores apart from their values. */

import { redactedJson } from '../../common/redact.js';
import type { Json } from '../json.js';

const HOLE = /\{\{|\}\}|\{[@$]?(\w{1,100})(?:[,:][^{}]{0,40})?\}/g;

export function filledTemplate(template: string, values: Json): string {
  return template.replace(HOLE, (hole, name?: string) => {
    if (name === undefined) return hole[0];
    if (!Object.hasOwn(values, name)) return hole;
    // In a sentence a secret no longer stands beside the name by which it would be masked.
    const [value] = Object.values(JSON.parse(redactedJson({ [name]: values[name] })));
    return typeof value === 'string' ? value : JSON.stringify(value);
  });
}
