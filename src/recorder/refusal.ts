/** Why a request is turned away, and whether its sender should try again. */

const STATUS_BY_REASON = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  path: 404,
  method: 405,
  size: 413,
  encoding: 415,
  rate: 429,
  overload: 429,
  disk: 503,
  unavailable: 503,
} as const;

export type RefusalReason = keyof typeof STATUS_BY_REASON;

/** A request of which nothing was stored. */
export class Refusal extends Error {
  override name = 'Refusal';
  readonly status: number;

  constructor(
    readonly reason: RefusalReason,
    message: string,
    readonly retryAfterSeconds = reason === 'disk' ? 5 : 1,
  ) {
    super(message);
    this.status = STATUS_BY_REASON[reason];
  }

  /** Whether the same request may succeed later. */
  get isRetryable(): boolean {
    return this.status === 429 || this.status === 503;
  }
}

/** A fault of ours is no reason for a sender to give up its data. */
export function asRefusal(error: unknown): Refusal {
  return error instanceof Refusal ? error : new Refusal('unavailable', 'The recorder failed. Send it again.');
}
