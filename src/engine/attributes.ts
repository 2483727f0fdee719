/** A row's `attributes` column as an object. */
import { remembering } from '../common/remembering.js';
import { type Resource, resourceOf } from './resource.js';

export type Attributes = Record<string, unknown>;

export const NO_RESOURCE = resourceOf({});

export function parseAttributes(text: string): Attributes {
  try {
    return Object(JSON.parse(text || '{}'));
  } catch {
    // Attributes are optional, so ones that are not JSON say nothing.
    return {};
  }
}

/** The first of the keys that has a value, as text. */
export function textUnder(attributes: Attributes, ...keys: string[]): string | null {
  for (const key of keys) {
    const value = attributes[key];
    if (value !== undefined && value !== null && value !== '') return String(value);
  }
  return null;
}

/** Where the row came from. */
export const resourceIn = remembering((text): Resource => resourceOf(parseAttributes(text)));
