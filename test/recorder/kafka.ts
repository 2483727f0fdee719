import { spawn, spawnSync } from 'node:child_process';
import kafkajs from 'kafkajs';
import { onTestFinished } from 'vitest';
import { end, printed } from '../support/processes.js';

export function hasKcat() {
  const found = spawnSync('kcat', ['-V']).status === 0;
  if (!found) console.warn('Skipping a test of Kafka: kcat is not installed.');
  return found;
}

/** librdkafka's mock broker, until the test ends. */
export async function startKafka() {
  // librdkafka ignores the address that it is given, and starts its mock broker on loopback.
  const mock = spawn('kcat', ['-P', '-b', '127.0.0.1:1', '-t', 'lines', '-X', 'test.mock.num.brokers=1']);
  onTestFinished(async () => void (await end(mock, 'SIGKILL')));
  const address = /replaced with (127\.0\.0\.1:\d+)\s/;
  const brokers = [address.exec(await printed(mock, address))![1]];
  const client = new kafkajs.Kafka({ brokers, connectionTimeout: 30_000, logLevel: kafkajs.logLevel.NOTHING });
  const send = async (topic: string, values: (string | Buffer)[], compression = kafkajs.CompressionTypes.None) => {
    const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    await producer.connect();
    const messages = values.map((value) => ({ value, partition: 0 }));
    await producer.send({ topic, compression, messages }).finally(() => producer.disconnect());
  };
  return { brokers, client, send };
}
