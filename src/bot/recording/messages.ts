/** A watch's own message and an outage's first message. Both are edited in place, so each shows the whole state. */
import { counted, formatClock } from '../../common/format.js';
import type { RecorderStatus } from '../../recorder/recorder.js';
import type { Message } from '../../store/message.js';
import type { Outage, OutageThread, Watch } from '../../store/outages.js';
import { shedLines } from '../../watch/series-budget.js';
import { endingOf, missingData, titleOf } from '../../watch/wording.js';
import { button, code, controls, header, mention, notice, paragraph, smallPrint } from '../blocks.js';
import type { Bot } from '../feature.js';
import { verdictBlocks } from '../verdict-blocks.js';

const SHOWN_ALERTS = 3;

export function watchMessage({ user, snoozedUntil }: Watch, status: RecorderStatus | null, shed = 0): Message {
  const { services = 0, quiet = [] } = status ?? {};
  const heard = services > 0 ? counted(services, 'service') : 'for telemetry';
  const lines = [
    `👀 Watching ${heard}. Each outage will get one thread in this channel.`,
    ...missingData(quiet),
    ...shedLines(shed),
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

function stateOf(outage: Outage): string {
  const { ended, calmSince, finding, openedAt } = outage;
  if (ended) return `${ended.how === 'recovered' ? '✅' : '⏹️'} ${endingOf(outage)}`;
  const since = `since ${formatClock(finding.onset ?? openedAt)} UTC`;
  return calmSince !== null && finding.contenders.length > 0 ? `🟡 *Easing*, an outage ${since}` : `🔴 *Live* ${since}`;
}

export function outageMessage(bot: Bot, outage: Outage, thread: OutageThread, quiet: RecorderStatus['quiet']): Message {
  const { id, finding, alerts, ended } = outage;
  const { acknowledgedBy, disputed, snoozed } = thread;
  const isSnoozed = snoozed !== undefined && snoozed.until > Date.now();
  const shownAlerts = alerts.slice(finding.contenders.length > 0 ? 0 : 1, SHOWN_ALERTS).map((text) => `🔔 ${text}`);
  const lines = [...shownAlerts, ...finding.lines, ...(ended ? [] : missingData(quiet))];
  const buttons = [
    !acknowledgedBy && !ended && button('Acknowledge', 'outage-acknowledge', id, 'primary'),
    !isSnoozed && !ended && button('Snooze 1 hour', 'outage-snooze', id),
    finding.contenders.length > 0 &&
      disputed?.service !== finding.contenders[0] &&
      button('Wrong verdict', 'outage-wrong', id),
  ].filter((each) => each !== false);
  return {
    text: notice(`${titleOf(outage)}. ${finding.lines[0]}`),
    blocks: [
      header(titleOf(outage)),
      smallPrint(
        stateOf(outage),
        acknowledgedBy !== undefined && `Acknowledged by ${mention(acknowledgedBy)}`,
        isSnoozed && `Snoozed by ${mention(snoozed.user)} until ${formatClock(snoozed.until)}`,
        disputed !== undefined && `${mention(disputed.user)} says that it is not ${code(disputed.service)}`,
      ),
      ...verdictBlocks(bot, lines, finding.leaders, finding.leader),
      ...(buttons.length > 0 ? [controls(...buttons)] : []),
    ],
  };
}
