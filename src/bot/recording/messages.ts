/** A watch's own message and an outage's first message. Both are edited in place, so each shows the whole state. */
import { counted, formatClock, formatList } from '../../common/format.js';
import type { RecorderStatus } from '../../recorder/recorder.js';
import type { Message } from '../../store/message.js';
import type { Outage, OutageThread, Watch } from '../../store/outages.js';
import { describeScope } from '../../watch/scope.js';
import { endingOf, isOnlyAnAlert, missingData, titleOf } from '../../watch/wording.js';
import { button, code, controls, header, mention, notice, paragraph, smallPrint } from '../blocks.js';
import type { Bot } from '../feature.js';
import { teamKnowledge } from '../team-knowledge.js';
import { verdictBlocks } from '../verdict-blocks.js';

const SHOWN_ALERTS = 3;

/** What the live engine has found of a watch's scope. */
export interface Coverage {
  services: string[];
  /** The scope's names that match nothing. */
  unknown: string[];
  caveats: string[];
}

function coverageLines({ scope }: Watch, { services, unknown, caveats }: Coverage): string[] {
  const isListed = scope?.every((name) => services.some((service) => service.toLowerCase() === name));
  const count = services.length > 0 && !isListed ? `${counted(services.length, 'service')} in ` : '';
  return [
    `👀 Watching ${count}${describeScope(scope)}. Each outage will get one thread in this channel.`,
    ...(unknown.length > 0 ? [`No telemetry has come from ${formatList(unknown)} in the last hours.`] : []),
    ...caveats,
  ];
}

export function watchMessage(watch: Watch, status: RecorderStatus | null, coverage?: Coverage): Message {
  const { user, snoozedUntil } = watch;
  const lines = [
    ...coverageLines(watch, coverage ?? { services: [], unknown: [], caveats: [] }),
    ...missingData(status?.quiet ?? []),
  ];
  return {
    text: notice(lines.join(' ')),
    blocks: [
      paragraph(...lines),
      smallPrint(
        `Started by ${mention(user)}`,
        snoozedUntil > Date.now() && `snoozed until ${formatClock(snoozedUntil)} UTC`,
        '`/faultline watch off` stops it',
      ),
    ],
  };
}

function stateOf(outage: Outage, { stoppedAt }: OutageThread): string {
  const { ended, calmSince, finding, openedAt, harmSince } = outage;
  if (stoppedAt !== undefined)
    return `⏹️ Not followed since ${formatClock(stoppedAt)} UTC, when this channel's watch was stopped.`;
  if (ended) return `${ended.how === 'recovered' ? '✅' : '⏹️'} ${endingOf(outage)}`;
  const since = `since ${formatClock(finding.onset ?? openedAt)} UTC`;
  return calmSince !== null && harmSince !== undefined ? `🟡 *Easing*, an outage ${since}` : `🔴 *Live* ${since}`;
}

export async function outageMessage(
  bot: Bot,
  outage: Outage,
  thread: OutageThread,
  quiet: RecorderStatus['quiet'],
): Promise<Message> {
  const { id, finding, alerts } = outage;
  const isOver = outage.ended !== null || thread.stoppedAt !== undefined;
  const { acknowledgedBy, disputed, snoozed } = thread;
  const isSnoozed = snoozed !== undefined && snoozed.until > Date.now();
  const shownAlerts = alerts.slice(isOnlyAnAlert(outage) ? 1 : 0, SHOWN_ALERTS).map((text) => `🔔 ${text}`);
  const lines = [...finding.lines, ...(isOver ? [] : missingData(quiet))];
  const buttons = [
    !acknowledgedBy && !isOver && button('Acknowledge', 'outage-acknowledge', id, 'primary'),
    !isSnoozed && !isOver && button('Snooze 1 hour', 'outage-snooze', id),
    finding.contenders.length > 0 &&
      disputed?.service !== finding.contenders[0] &&
      button('Wrong verdict', 'outage-wrong', id),
  ].filter((each) => each !== false);
  return {
    text: notice(`${titleOf(outage)}. ${finding.lines[0]}`),
    blocks: [
      header(titleOf(outage)),
      smallPrint(
        stateOf(outage, thread),
        acknowledgedBy !== undefined && `Acknowledged by ${mention(acknowledgedBy)}`,
        isSnoozed && `Snoozed by ${mention(snoozed.user)} until ${formatClock(snoozed.until)}`,
        disputed !== undefined && `${mention(disputed.user)} says that it is not ${code(disputed.service)}`,
      ),
      ...(shownAlerts.length > 0 ? [paragraph(...shownAlerts)] : []),
      ...verdictBlocks(bot, lines, finding.leaders, finding.leader),
      ...(await teamKnowledge(
        bot,
        { workspace: outage.workspace, channel: thread.channel },
        finding.leader,
        outage.runbooks,
      )),
      ...(buttons.length > 0 ? [controls(...buttons)] : []),
    ],
  };
}
