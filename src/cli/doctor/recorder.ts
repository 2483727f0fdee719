/** What the recorder would read from and listen on. Nothing is stored, and no Kafka group is joined. */
import { join } from 'node:path';
import { formatList } from '../../common/format.js';
import { namesIn } from '../../common/listing.js';
import { didYouMean } from '../../incident/catalogue.js';
import type { ImportSettings } from '../../ingest/settings.js';
import { Access } from '../../recorder/http/access.js';
import { serverFor } from '../../recorder/http/listener.js';
import { BatchSink } from '../../recorder/intake/batch-sink.js';
import { decodePayload } from '../../recorder/intake/decode.js';
import { LastReadings } from '../../recorder/intake/last-readings.js';
import type { KafkaSettings, PollerSettings, RecorderSettings } from '../../recorder/settings.js';
import { fetchSnapshot, pollerName } from '../../recorder/sources/poller.js';
import { checkFormat, RECORDINGS_FOLDER, recordingDir } from '../../recorder/storage/layout.js';
import { attempt, type Finding, ok, PATIENCE_MS, problem, warning } from './finding.js';

const KAFKA_FIXES: [kind: RegExp, fix: string][] = [
  [/SASL/, 'Correct the mechanism, username and password under recorder.kafka.sasl.'],
  [/AUTHORIZATION/, 'Let this user read the topics and use the group in recorder.kafka.group.'],
];

function checkKafka(settings: KafkaSettings): Promise<Finding[]> {
  const unreachable = 'Start the brokers, or correct brokers, tls and sasl under recorder.kafka.';
  return attempt('Kafka', unreachable, async () => {
    const admin = (await import('../../recorder/sources/kafka.js')).kafkaClient(settings).admin();
    const topics = Object.keys(settings.topics);
    try {
      await admin.connect();
      const known = await admin.listTopics();
      const missing = topics.filter((topic) => !known.includes(topic));
      if (missing.length > 0) {
        const detail = `This user sees no topic ${formatList(missing)}.${didYouMean(missing[0], known)}`;
        return problem('Kafka', detail, 'Create it, let this user read it, or correct recorder.kafka.topics.');
      }
      await admin.fetchOffsets({ groupId: settings.group, topics });
      return ok('Kafka', `It has ${formatList(topics)}, and gives the offsets of the group ${settings.group}.`);
    } catch (error) {
      const { name, type, message } = error as Error & { type?: string };
      return problem('Kafka', message, KAFKA_FIXES.find(([kind]) => kind.test(`${name} ${type}`))?.[1] ?? unreachable);
    } finally {
      await admin.disconnect();
    }
  });
}

function checkPoller(poller: PollerSettings, index: number, importing: ImportSettings): Promise<Finding[]> {
  const name = pollerName(poller);
  const setting = `poller ${index + 1} under recorder.pollers`;
  return attempt(name, `Start the server, or correct the url and credentials of ${setting}.`, async () => {
    const payload = await fetchSnapshot({ ...poller, timeout: Math.min(poller.timeout, PATIENCE_MS) });
    const sink = new BatchSink(new LastReadings(Number.POSITIVE_INFINITY));
    decodePayload(Buffer.from(payload.body), payload, sink, importing);
    if (sink.stored > 0) return ok(name, `It gives ${sink.stored} series of ${poller.service}.`);
    return warning(
      name,
      'It answers, but with no number to store.',
      `Check the url, include and exclude of ${setting}.`,
    );
  });
}

function checkListener(settings: RecorderSettings): Promise<Finding[]> | Finding[] {
  if (!settings.listen) return [];
  const { host, port, tls } = settings.listen;
  const objection = new Access(settings).objectionTo(host, tls !== undefined);
  if (objection) return [problem('recorder port', objection, 'Follow "Other machines" in docs/recording.md.')];
  return attempt('recorder port', 'Name a PEM certificate and its own key under recorder.listen.tls.', async () => {
    await serverFor(tls, () => {});
    return ok('recorder port', `${host}:${port}, ${tls ? 'with a certificate and key that match' : 'without TLS'}.`);
  });
}

function checkRecordings(dataDir: string): Promise<Finding[]> {
  return attempt('recording', 'Install the version that wrote it, or move it out of the data folder.', async () => {
    // With a data folder that cannot be read, the check of the disk has the better advice.
    for (const workspace of await namesIn(join(dataDir, RECORDINGS_FOLDER)).catch(() => []))
      await checkFormat(recordingDir(dataDir, workspace));
    return [];
  });
}

export async function checkRecorder(
  settings: RecorderSettings,
  importing: ImportSettings,
  dataDir: string,
): Promise<Finding[]> {
  if (!settings.enabled) return [];
  const findings = await Promise.all([
    checkRecordings(dataDir),
    checkListener(settings),
    settings.kafka ? checkKafka(settings.kafka) : [],
    ...settings.pollers.map((poller, index) => checkPoller(poller, index, importing)),
  ]);
  return findings.flat();
}
