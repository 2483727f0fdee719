/** The settings that list the servers to capture from. */
import { z } from 'zod';
import { parseDuration } from '../../incident/cursor.js';

export const duration = z.union([z.literal(0), z.string()]).transform((text, context) => {
  const ms = text === 0 ? 0 : parseDuration(text);
  if (ms === null) context.addIssue({ code: 'custom', message: 'Expected a duration such as 30s or 15m' });
  return ms ?? 0;
});

export const server = {
  /** What the receipt calls it. Its type unless set. */
  name: z.string().min(1).optional(),
  url: z
    .url({ protocol: /^https?$/ })
    .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'Give credentials as username and password, not in the URL'),
  token: z.string().optional(),
  username: z.string().optional(),
  password: z.coerce.string().optional(),
  headers: z.record(z.string(), z.coerce.string()).default({}),
  timeout: duration.prefault('60s'),
  /** The service of rows that name none. */
  service: z.string().optional(),
  /** The most samples, spans or log lines to take from it. */
  maxRows: z.int().positive().default(2_000_000),
};

const query = z.union([
  z.string().transform((text) => ({ query: text, unit: undefined })),
  z.strictObject({ query: z.string(), unit: z.string().optional() }),
]);

const source = z.discriminatedUnion('type', [
  z.strictObject({
    ...server,
    type: z.literal('prometheus'),
    step: duration.refine((ms) => ms >= 1000, 'Expected at least 1s').prefault('15s'),
    /** Label matchers that the default queries add, such as `namespace="shop"`. */
    match: z.string().default(''),
    defaults: z.boolean().default(true),
    queries: z.record(z.string(), query).default({}),
  }),
  z.strictObject({
    ...server,
    type: z.literal('jaeger'),
    services: z.array(z.string()).optional(),
    pageSize: z.int().positive().default(1000),
  }),
  z.strictObject({
    ...server,
    type: z.literal('tempo'),
    /** TraceQL. */
    query: z.string().default('{}'),
    pageSize: z.int().positive().default(1000),
    // Each trace takes a request.
    maxRows: z.int().positive().default(200_000),
  }),
  z.strictObject({
    ...server,
    type: z.enum(['elasticsearch', 'opensearch']),
    index: z.string().default('logs-*,logstash-*,filebeat-*,fluent*'),
    timeField: z.string().default('@timestamp'),
    query: z.string().optional(),
    pageSize: z.int().positive().default(5000),
  }),
  z.strictObject({
    ...server,
    type: z.literal('loki'),
    query: z.string().optional(),
    pageSize: z.int().positive().default(5000),
  }),
]);

/** The `capture` section of the settings file. It is the only thing that chooses a host. */
export const captureSettings = z.strictObject({
  baseline: duration.prefault('30m'),
  sources: z.array(source).default([]),
});

export type CaptureSettings = z.output<typeof captureSettings>;
export type TelemetryServer = CaptureSettings['sources'][number];
