/** `status`: what the recorder is doing, for someone who wonders whether their telemetry arrives. */
import { formatClock, formatDuration, formatList, formatMinute, formatValue } from '../../common/format.js';
import type { RecorderStatus } from '../../recorder/recorder.js';
import { watchesOf } from '../../store/outages.js';
import { missingData } from '../../watch/wording.js';
import { notice, paragraph, smallPrint } from '../blocks.js';
import type { Feature, Request } from '../feature.js';
import { recordingFor } from '../recording/access.js';
import { withoutServerPaths } from '../server-paths.js';

const MAX_SENDERS_SHOWN = 12;
const SIGNAL_NAMES = { spans: 'traces', metrics: 'metrics', logs: 'logs', deployments: 'deploys', alerts: 'alerts' };
const USES = {
  spans: 'Traces tell a cause from its victims.',
  metrics: 'Metrics show what ran out.',
  logs: 'Logs give the error.',
};

const bytes = (value: number): string => formatValue(value, 'bytes');
const whole = (value: number): string => value.toLocaleString('en');

function describe({ levels, recent, oldest, services, lastRefusal }: RecorderStatus): string[] {
  const { ms, batches, events, rejected, refusals } = recent;
  const mean = (sum: number): number => sum / batches;
  const intake = `Intake: ${formatValue((events * 1000) / ms, '')} events and ${bytes((recent.bytes * 1000) / ms)} a second`;
  return [
    `Recording: ${bytes(levels.recording_bytes)}${oldest ? `, since ${formatMinute(oldest)} UTC` : ''}. Services: ${whole(services)}. Series: ${whole(levels.series)}.`,
    `${batches > 0 ? intake : 'Intake: nothing'}. Open connections: ${whole(levels.open_connections)}.`,
    ...(batches > 0
      ? [
          `Batches: ${formatValue(mean(events), '')} events and ${bytes(mean(recent.bytes))} on average.`,
          `Lag: ${formatDuration(mean(recent.lagMs))} to arrive, and ${formatDuration(mean(recent.waitMs))} more to reach the disk.`,
        ]
      : []),
    `Queue: ${bytes(levels.queue_bytes)} to write, and ${bytes(levels.backlog_bytes)} to compact.`,
    `Refusals: ${whole(refusals)}. Events left out of accepted batches: ${whole(rejected)}.`,
    ...(lastRefusal ? [`The last refusal, at ${formatClock(lastRefusal.at)}: ${lastRefusal.message}`] : []),
  ];
}

function describeSenders({ senders }: RecorderStatus): string[] {
  const lines = senders.slice(0, MAX_SENDERS_SHOWN).map(({ name, signals, services, agoMs }) => {
    const what =
      formatList(
        signals.map((signal) => SIGNAL_NAMES[signal]),
        5,
      ) || 'nothing to store';
    const when = agoMs < 1000 ? 'just now' : `${formatDuration(Math.round(agoMs / 1000) * 1000)} ago`;
    return `• ${name}: ${what}${services.length > 0 ? ` from ${formatList(services)}` : ''}, last heard ${when}.`;
  });
  if (senders.length > lines.length) lines.push(`• And ${senders.length - lines.length} more.`);
  return lines.length > 0
    ? ['Senders:', ...lines]
    : ['No sender has been heard yet. docs/integrations.md has recipes.'];
}

function describeGaps({ senders, lacking }: RecorderStatus): string[] {
  const lines = Object.entries(lacking).flatMap(([signal, services]) => {
    const table = signal as keyof typeof lacking;
    return services.length > 0 ? `• No ${SIGNAL_NAMES[table]} from ${formatList(services, 8)}. ${USES[table]}` : [];
  });
  if (senders.length > 0 && !senders.some(({ signals }) => signals.includes('deployments')))
    lines.push('• No deploys since faultline started. Send them to /v1/changes, so that a verdict can name a release.');
  return lines.length > 0 ? ['Missing for a good verdict:', ...lines] : [];
}

async function status(request: Request): Promise<void> {
  const { bot, place } = request;
  const found = await (await recordingFor(request)).status();
  if (!found) return request.tell('Another faultline process is the one that records. Its /metrics has the figures.');
  const isWatching = (await watchesOf(bot.db, place.workspace)).some(({ channel }) => channel === place.channel);
  const lines = describe(found);
  const troubles = [...found.warnings.slice(0, 10), ...missingData(found.quiet)].map(
    (line) => `⚠️ ${withoutServerPaths(bot, line)}`,
  );
  await request.post({
    text: notice(troubles[0] ?? lines[0]),
    blocks: [
      ...[troubles, describeSenders(found), describeGaps(found), lines]
        .filter(({ length }) => length > 0)
        .map((group) => paragraph(...group)),
      smallPrint(
        `Over the last ${formatDuration(Math.round(found.recent.ms / 1000) * 1000)}`,
        isWatching ? 'this channel is watching' : '`/faultline watch` posts outages here',
        '`/faultline replay last 20m faultline` replays the recorder itself',
      ),
    ],
  });
}

export const feature: Feature = {
  commands: { status: { help: 'What the recorder is taking in, holding and refusing', run: status } },
};
