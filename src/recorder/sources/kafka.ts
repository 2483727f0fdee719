/** Takes the same payloads as HTTP does, one to a message. */
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type EachBatchPayload, type KafkaMessage, type SASLOptions } from 'kafkajs';
import { repeat } from '../../common/repeat.js';
import { MINUTE_MS } from '../../common/time-units.js';
import { decompress } from '../compression.js';
import { isOtlpKind, type Payload, type PayloadKind } from '../payload.js';
import type { Recorder } from '../recorder.js';
import type { KafkaSettings } from '../settings.js';
import { deliver } from './deliver.js';
import { SetAside } from './set-aside.js';

const NAME = 'Kafka';
const CONNECT_MS = 5000;
const RECONNECT_MS = 5000;
/** They share a sync. */
const MESSAGES_AT_ONCE = 200;
/** Of a batch once it is unpacked. Brokers take a megabyte of it packed, by default. */
const MAX_BATCH_BYTES = 256 * 2 ** 20;

const { CompressionCodecs, CompressionTypes } = kafkajs;
// The library has only gzip.
for (const [type, codec] of [
  [CompressionTypes.Snappy, 'snappy'],
  [CompressionTypes.LZ4, 'lz4'],
  [CompressionTypes.ZSTD, 'zstd'],
] as const) {
  CompressionCodecs[type] = () => ({ decompress: async (batch: Buffer) => decompress(codec, batch, MAX_BATCH_BYTES) });
}

function payloadOf(kind: PayloadKind, { topic, partition }: EachBatchPayload['batch'], message: KafkaMessage): Payload {
  return {
    kind,
    source: `${NAME} topic ${topic}`,
    body: new Uint8Array(message.value ?? []),
    service: message.headers?.service?.toString(),
    // A message is often one log line, and the same line twice is two events. OTLP has times of its own.
    ...(!isOtlpKind(kind) && {
      time: Number(message.timestamp) > 0 ? Number(message.timestamp) : Date.now(),
      occasion: `${partition} ${message.offset}`,
    }),
  };
}

export function kafkaClient({ brokers, tls, sasl }: KafkaSettings): kafkajs.Kafka {
  return new kafkajs.Kafka({
    clientId: 'faultline',
    brokers,
    ssl: tls,
    sasl: sasl as SASLOptions | undefined,
    logLevel: kafkajs.logLevel.NOTHING,
    // The library's one second is too little for TLS and SASL across regions, or on a busy machine.
    connectionTimeout: CONNECT_MS,
    retry: { retries: 2 },
  });
}

/** An offset is committed only once its message is in the synced log or, if it can never be stored, set aside. */
export function consumeKafka(settings: KafkaSettings, recorder: Recorder): { stop(): Promise<void> } {
  const { group, topics } = settings;
  const client = kafkaClient(settings);
  const unreadable = new SetAside(recorder);
  const tidying = repeat('tidy unreadable messages', MINUTE_MS, recorder.options.log, () => unreadable.tidy());
  const stopping = new AbortController();
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal: stopping.signal }).catch(() => {});

  async function store({ batch, heartbeat }: EachBatchPayload, message: KafkaMessage): Promise<void> {
    for (;;) {
      const refusal = await deliver(recorder, payloadOf(topics[batch.topic], batch, message));
      if (!refusal) return;
      // If this fails too, the consumer starts again from the offset that it last committed.
      if (!refusal.isRetryable)
        return unreadable.keep(`${batch.topic}-${batch.partition}-${message.offset}`, message.value as Buffer);
      await pause(refusal.retryAfterSeconds * 1000);
      stopping.signal.throwIfAborted();
      await heartbeat();
    }
  }

  async function eachBatch(given: EachBatchPayload): Promise<void> {
    const { batch, resolveOffset, heartbeat, isRunning, isStale } = given;
    for (let at = 0; at < batch.messages.length && isRunning() && !isStale(); at += MESSAGES_AT_ONCE) {
      const messages = batch.messages.slice(at, at + MESSAGES_AT_ONCE);
      await Promise.all(messages.filter(({ value }) => value).map((message) => store(given, message)));
      resolveOffset(messages[messages.length - 1].offset);
      await heartbeat();
    }
  }

  /** Resolves when told to stop, and throws when the connection is lost. */
  async function consume(): Promise<void> {
    const consumer = client.consumer({
      groupId: group,
      maxWaitTimeInMs: 500,
      retry: { restartOnFailure: async () => false },
    });
    let onAbort = (): void => {};
    const ended = new Promise<Error | undefined>((resolve) => {
      onAbort = () => resolve(undefined);
      stopping.signal.addEventListener('abort', onAbort);
      consumer.on(consumer.events.CRASH, ({ payload }) => resolve(payload.error));
    });
    consumer.on(consumer.events.GROUP_JOIN, () => recorder.troubles.delete(NAME));
    try {
      await consumer.connect();
      await consumer.subscribe({ topics: Object.keys(topics), fromBeginning: true });
      await consumer.run({ eachBatch, eachBatchAutoResolve: false });
      const error = await ended;
      if (error) throw error;
    } finally {
      stopping.signal.removeEventListener('abort', onAbort);
      await consumer.disconnect();
    }
  }

  const running = (async (): Promise<void> => {
    await unreadable.tidy().catch(({ message }: Error) => recorder.noteTrouble(NAME, message));
    while (!stopping.signal.aborted) {
      await consume().catch(({ message }: Error) => recorder.noteTrouble(NAME, message));
      await pause(RECONNECT_MS);
    }
  })();
  return {
    async stop() {
      stopping.abort();
      await Promise.all([running, tidying.stop()]);
    },
  };
}
