import { homedir, hostname, tmpdir } from 'node:os';
import { ROOT } from '../support/paths.js';

/** What telemetry must not hold: the name of a fault, or a path other than the shop's made-up `/app`. */
export const GIVEAWAY =
  /defect|\bfault|inject|leak|hog|early.return|crash|repeated|kept-|missing-|torn-|(?:\(|at |file:\/\/)\/(?!app\/)/i;

export const THIS_MACHINE = [ROOT, `${homedir()}/`, `${tmpdir()}/`, `"${hostname()}"`].filter(
  (text) => text.length > 3,
);
