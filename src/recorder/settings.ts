/** The recorder's settings, with their defaults. */
import { z } from 'zod';
import { duration, server } from '../ingest/servers/settings.js';
import { PAYLOAD_KINDS } from './payload.js';

const SIZE = /^(\d+(?:\.\d+)?)\s*([kmgt]?)(i?)b$/i;

const size = z
  .string()
  .regex(SIZE, 'Expected a size such as 16MiB or 10GB')
  .transform((text) => {
    const [, amount, prefix, binary] = SIZE.exec(text) as RegExpExecArray;
    return Math.round(Number(amount) * (binary ? 1024 : 1000) ** ('kmgt'.indexOf(prefix.toLowerCase() || '?') + 1));
  })
  .refine((bytes) => bytes > 0, 'Expected more than 0');

const SENDING = [...PAYLOAD_KINDS, 'alerts'] as const;
/** `read` is the recording itself, and `status` is /metrics. */
const SCOPES = [...SENDING, 'read', 'status'] as const;
export type Scope = (typeof SCOPES)[number];

const token = z
  .strictObject({
    name: z.string().min(1),
    token: z.string().trim().min(16),
    scopes: z.array(z.enum(SCOPES)).default([...SENDING]),
    services: z.array(z.string()).min(1).optional(),
    /** Bytes a second. */
    rate: size.optional(),
  })
  .refine(({ scopes, services }) => !(services && scopes.includes('read')), {
    message: 'A token that reads the recording reads all of it, so it cannot list services',
  });

const limits = z.strictObject({
  body: size.prefault('16MiB'),
  unpacked: size.prefault('32MiB'),
  /** Bytes a second, for each token. */
  rate: size.prefault('64MiB'),
  /** Bodies that have come and are not yet on disk. */
  queue: size.prefault('32MiB'),
  series: z.int().positive().default(500_000),
});

const tls = z.strictObject({ cert: z.string(), key: z.string(), clientCa: z.string().optional() });

const kafka = z.strictObject({
  brokers: z.array(z.string()).min(1),
  group: z.string().default('faultline'),
  topics: z
    .record(z.string(), z.enum(PAYLOAD_KINDS))
    .refine((topics) => Object.keys(topics).length > 0, 'Expected at least one topic'),
  tls: z.boolean().default(false),
  sasl: z
    .strictObject({
      mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']),
      username: z.string(),
      password: z.coerce.string(),
    })
    .optional(),
});

const poller = z
  .strictObject({
    ...server,
    timeout: duration.prefault('10s'),
    service: z.string().min(1),
    every: duration.refine((ms) => ms >= 1000, 'Expected at least 1s').prefault('15s'),
    include: z.array(z.string()).default([]),
    exclude: z.array(z.string()).default([]),
  })
  .omit({ maxRows: true });

/** The `recorder` section of the settings file. */
export const recorderSettings = z
  .strictObject({
    enabled: z.boolean().default(true),
    keep: duration.refine((ms) => ms > 0, 'Expected more than 0').prefault('7d'),
    size: size.prefault('10GB'),
    limits: limits.prefault({}),
    tokens: z.array(token).default([]),
    /** A second port, with intake and nothing else. */
    listen: z.strictObject({ host: z.string(), port: z.int().min(0).max(65_535), tls: tls.optional() }).optional(),
    /** Lets tokens come unencrypted from other machines, for when a proxy in front has ended the TLS. */
    plaintext: z.boolean().default(false),
    kafka: kafka.optional(),
    pollers: z.array(poller).default([]),
    /** How long an outage must have been over before its thread says so. */
    calm: duration.prefault('2m'),
  })
  .refine(({ limits }) => limits.queue >= limits.body, 'limits.queue must be at least limits.body');

export type RecorderSettings = z.output<typeof recorderSettings>;
export type Token = RecorderSettings['tokens'][number];
export type PollerSettings = RecorderSettings['pollers'][number];
export type KafkaSettings = NonNullable<RecorderSettings['kafka']>;
