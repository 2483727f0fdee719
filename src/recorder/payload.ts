/** What senders hand to the recorder, and what it answers. Both cross between threads, so they are plain data. */
import type { Codec } from './compression.js';

const OTLP_KINDS = ['traces', 'metrics', 'logs'] as const;
export const PAYLOAD_KINDS = [...OTLP_KINDS, 'events', 'bulk', 'changes', 'crashes'] as const;
export type PayloadKind = (typeof PAYLOAD_KINDS)[number];
/** The push protocols of other stores. */
export type PushKind = 'prometheus' | 'zipkin' | 'loki';
export type OtlpKind = (typeof OTLP_KINDS)[number];

/** The service under which the recorder records itself. */
export const SELF = 'faultline';

export interface Payload {
  /** A snapshot is JSON whose every number is a sample, whatever else it looks like. */
  kind: PayloadKind | PushKind | 'snapshot';
  /** It has its buffer to itself, since taking the payload moves that to another thread. */
  body: Uint8Array<ArrayBuffer>;
  codec?: Codec;
  /** Otherwise it is text. */
  protobuf?: boolean;
  /** The name of the token, topic or poller. */
  source: string;
  /** What `status` calls its sender, if not `source`. */
  sender?: string;
  /** The only services that the source may speak for. */
  allowed?: string[];
  /** For rows that name no service, no zone, no time or no version. */
  service?: string;
  zone?: string;
  time?: number;
  version?: string;
  /** Of a `_bulk` request. */
  index?: string;
  /** Of a webhook from GitHub. */
  event?: string;
  userAgent?: string;
  include?: string[];
  exclude?: string[];
  /** Tells apart two payloads with the same bytes that are not one payload sent twice. */
  occasion?: string;
}

export interface BulkItem {
  action: string;
  index: string;
  error?: string;
}

export interface Outcome {
  stored: number;
  /** How many of those had no time of their own, if any. Such an event is new each time that it is sent. */
  undated?: number;
  /** How many events were not stored, by reason. */
  rejected: Record<string, number>;
  items?: BulkItem[];
  /** Why a sound request held nothing to store. */
  ignored?: string;
  /** It had been stored already. */
  repeated?: boolean;
}

export function isOtlpKind(kind: string): kind is OtlpKind {
  return (OTLP_KINDS as readonly string[]).includes(kind);
}

export function countRejected({ rejected }: Outcome): number {
  return Object.values(rejected).reduce((sum, count) => sum + count, 0);
}

export function describeRejected({ rejected }: Outcome): string {
  return Object.entries(rejected)
    .map(([reason, count]) => `${count} × ${reason}`)
    .join('; ');
}
