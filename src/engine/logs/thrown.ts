/** An exception in the few words that a diagnosis has room for. */
import { ownCopy } from '../../common/own-copy.js';
import { findTraces, linesOf } from '../../exceptions/find.js';
import { blamedFrame } from '../../exceptions/fingerprint.js';
import { baseName } from '../../exceptions/frames.js';

export interface Thrown {
  /** Null for a failure that is only a status or a message. */
  type: string | null;
  message: string;
  /** The application's top frame, such as `price (app.js:22)`. */
  frame: string | null;
}

const LONGEST_MESSAGE = 200;

export function thrownOf(type: string | null, message: string, stackTrace: string | null): Thrown {
  const trace = stackTrace === null ? undefined : findTraces(linesOf(stackTrace))[0]?.trace;
  const frame = trace && blamedFrame(trace);
  const place = frame?.file && `${baseName(frame.file)}${frame.line === undefined ? '' : `:${frame.line}`}`;
  const named = frame?.name && place ? `${frame.name} (${place})` : frame?.name || place;
  return {
    type: type === null ? null : ownCopy(type),
    message: ownCopy(message.split('\n')[0].slice(0, LONGEST_MESSAGE)),
    frame: named ? ownCopy(named) : null,
  };
}
