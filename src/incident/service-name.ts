/** Matches a typed name to a service of an incident. */
import { InputError } from '../common/input-error.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { didYouMean } from './catalogue.js';

/** The service that a person means, in any letter case that leaves no doubt. */
export function serviceNamed(typed: string, { ranking }: Snapshot): string {
  const services = ranking.map(({ service }) => service).sort();
  const alike = services.filter((name) => name.toLowerCase() === typed.toLowerCase());
  if (alike.includes(typed)) return typed;
  if (alike.length === 1) return alike[0];
  throw new InputError(`This incident has no service called "${typed.slice(0, 200)}".${didYouMean(typed, services)}`);
}
