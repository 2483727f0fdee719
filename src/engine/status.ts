/** Which answers are failures. A request for something that does not exist, or that is not allowed, was served. */

/** A timeout, a refusal for load, and a client that gave up waiting. */
const FAILED_4XX = [408, 429, 499];
/** gRPC's invalid argument, not found, already exists, denied, failed precondition, out of range and unauthenticated. */
const CALLERS_MISTAKES = [3, 5, 6, 7, 9, 11, 16];

/** A proxy writes 0 where it got no answer at all. */
export function isFailedHttpStatus(status: number): boolean {
  return status >= 500 || status === 0 || FAILED_4XX.includes(status);
}

export function isFailedGrpcStatus(status: number): boolean {
  return status !== 0 && !CALLERS_MISTAKES.includes(status);
}
