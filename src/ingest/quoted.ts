/** Quotes users' data in messages, which may be posted where the data itself would have been masked. */
import { redact } from '../common/redact.js';

/** A value from a file or a server, short and safe enough for a message. */
export function quoted(value: string, most = 60): string {
  const safe = redact(value.slice(0, 2000));
  return JSON.stringify(safe.length > most ? `${safe.slice(0, most)}…` : safe);
}
