/** The TIME that several commands take. */
import { InvalidArgumentError } from 'commander';
import { parseCursor } from '../incident/cursor.js';

/** Checks the spelling of a TIME as it is parsed, so that a bad one is a usage error and no folder is opened. */
export function checkTime(text: string): string {
  try {
    parseCursor(text, { start: 0, end: 0 });
    return text;
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}
