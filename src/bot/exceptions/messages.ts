/** Reports, samples, release checks and test runs as Block Kit. */
import { counted, formatList, formatMinute } from '../../common/format.js';
import type { Canary } from '../../exceptions/canary.js';
import type { Group } from '../../exceptions/store/report.js';
import { describeDevices, titleOf } from '../../exceptions/tables.js';
import { shortFingerprint, whereOf } from '../../exceptions/tickets/wording.js';
import type { TestRunOutput } from '../../jobs/tasks/test-run.js';
import type { Message } from '../../store/message.js';
import {
  type Block,
  button,
  code,
  controls,
  fixedWidth,
  header,
  markdown,
  notice,
  paragraph,
  plain,
  smallPrint,
} from '../blocks.js';

const GROUPS_SHOWN = 6;
const ERROR_LINES_SHOWN = 3;
const FAILURES_SHOWN = 10;
const LONGEST_SAMPLE_LINE = 300;

const isTrace = ({ language }: Group): boolean => language !== 'log';

function whenOf({ firstSeen, lastSeen }: Group): string {
  const [first, last] = [formatMinute(firstSeen), formatMinute(lastSeen)];
  if (first === last) return `${first} UTC`;
  return `${first} to ${last.startsWith(first.slice(0, 10)) ? last.slice(11) : last} UTC`;
}

function groupBlock(group: Group, lead: string, hasJira: boolean): Block {
  const { fingerprint, standing, issue, aliases } = group;
  const choices = [
    ['show', 'Show a sample'],
    standing === 'resolved' ? ['reopen', 'Reopen'] : ['resolve', 'Resolve'],
    standing === 'muted' ? ['unmute', 'Unmute'] : ['mute', 'Mute'],
    ...(hasJira && issue === null ? [['ticket', 'File a ticket']] : []),
  ];
  const options = choices.map(([verb, label]) => ({ text: plain(label, 75), value: `${verb} ${fingerprint}` }));
  const facts = [
    code(shortFingerprint(fingerprint)),
    code(whereOf(group), 120),
    whenOf(group),
    standing !== 'open' && `*${standing}*`,
    aliases.length > 0 && `${aliases.length} merged`,
    issue !== null && code(issue, 40),
  ];
  const text = `${lead}${code(titleOf(group), 200)}\n${facts.filter(Boolean).join(' · ')}`;
  return {
    type: 'section',
    text: { type: 'mrkdwn', verbatim: true, text },
    accessory: { type: 'overflow', action_id: `exception:${fingerprint}`, options },
  };
}

/** The groups that a report shows. Error lines are many, and must not push a rare exception out of sight. */
export function shownGroups(groups: Group[]): Group[] {
  const audible = groups.filter(({ standing }) => standing !== 'muted');
  const lines = audible.filter((group) => !isTrace(group));
  const traces = audible.filter(isTrace).slice(0, GROUPS_SHOWN);
  return [...traces, ...lines.slice(0, Math.max(ERROR_LINES_SHOWN, GROUPS_SHOWN - traces.length))];
}

/** `subject` is such as `cart in the last 1 h`, and `notes` are our own mrkdwn. */
export function reportMessage(subject: string, groups: Group[], notes: string[], hasJira: boolean): Message {
  const audible = groups.filter(({ standing }) => standing !== 'muted');
  const muted = groups
    .filter(({ standing }) => standing === 'muted')
    .map((group) => `${code(shortFingerprint(group.fingerprint))} ${code(titleOf(group), 60)} (${group.count}×)`);
  const traces = audible.filter(isTrace).length;
  const lines = audible.length > traces ? ` and ${counted(audible.length - traces, 'kind')} of error line` : '';
  const title = `${traces === 0 ? 'No exceptions' : counted(traces, 'exception')}${lines} ${subject}`.trim();
  const shown = shownGroups(groups);
  const small = [
    ...(audible.length > shown.length
      ? [`${audible.length - shown.length} rarer ones are not shown: name a service or a shorter time`]
      : []),
    ...(muted.length > 0 ? [`Muted: ${formatList(muted)}`] : []),
    ...notes,
  ];
  return {
    text: notice(title),
    blocks: [
      header(title),
      ...shown.map((group) => groupBlock(group, `*${group.count}×* `, hasJira)),
      ...(small.length > 0 ? [smallPrint(...small)] : []),
    ],
  };
}

export function sampleMessage(group: Group): Pick<Message, 'text' | 'blocks'> {
  const places = group.places
    .slice(0, 8)
    .map(({ service, version, host, count }) => `${count}× ${service} ${version} on ${host}`);
  const lines = group.sample.split('\n').map((line) => line.slice(0, LONGEST_SAMPLE_LINE));
  // The top says what was thrown, and the end has the root cause or, in Python, the throwing frame.
  const parts = lines.length <= 6 ? [lines] : [lines.slice(0, 6), lines.slice(Math.max(6, lines.length - 6))];
  const merged = group.aliases.map((alias) => code(shortFingerprint(alias)));
  return {
    text: notice(titleOf(group)),
    blocks: [
      paragraph(titleOf(group)),
      ...parts.map(fixedWidth),
      paragraph(...places, describeDevices(group.devices)),
      smallPrint(
        code(group.fingerprint),
        group.language,
        whenOf(group),
        lines.length > 12 && `${lines.length - 12} lines left out`,
        merged.length > 0 && `merged with ${formatList(merged, 10)}`,
      ),
    ],
  };
}

const RESULT_SIGNS: Record<Canary<Group>['result'], string> = { pass: '✅', fail: '❌', inconclusive: '❔' };

export function canaryMessage(
  { result, summary, findings, muted }: Canary<Group>,
  notes: string[],
  hasJira: boolean,
): Message {
  const shown = [...findings.slice(0, GROUPS_SHOWN + 2), ...muted.slice(0, GROUPS_SHOWN)];
  const rest = findings.length + muted.length - shown.length;
  const small = [...(rest > 0 ? [`and ${rest} more`] : []), ...notes];
  return {
    text: notice(summary),
    blocks: [
      paragraph(`${RESULT_SIGNS[result]} ${summary}`),
      ...shown.map(({ subject, change, text }) => groupBlock(subject, `*${change}*, ${code(text)}\n`, hasJira)),
      ...(small.length > 0 ? [smallPrint(...small)] : []),
    ],
  };
}

/** Shows what a ticket would hold, to the person who asked for it. */
export function ticketQuestion(group: Group, project: string): Pick<Message, 'text' | 'blocks'> {
  const question = `This exception is only in incidents that are private to this conversation. Everyone who can read ${project} in Jira would see its whole sample, services and hosts. Send it?`;
  return {
    text: notice(question),
    blocks: [
      ...(sampleMessage(group).blocks ?? []),
      paragraph(question),
      controls(
        button('Send to Jira', 'private-ticket', group.fingerprint, 'danger'),
        button('Keep it private', 'keep'),
      ),
    ],
  };
}

export function testMessage(id: string, { name, traces, services, failures, partial }: TestRunOutput): Message {
  const verdict =
    failures.length === 0
      ? `Nothing failed downstream of test ${id}.`
      : `The deepest failure under test ${id} is in ${failures[0].service}.`;
  const blocks = failures
    .slice(0, FAILURES_SHOWN)
    .flatMap(({ service, path, operation, detail, passedOn }, index) => [
      markdown(
        `*${index + 1}.* ${code(service)} ${passedOn ? 'passed a failure on' : 'failed'}${operation ? ` in ${code(operation)}` : ''}${detail ? `\n${code(detail, 300)}` : ''}`,
      ),
      ...(path.length > 1 ? [smallPrint(code(path.join(' → '), 200))] : []),
    ]);
  const example = failures[0]?.traceId;
  const small = smallPrint(
    `${counted(traces, 'trace')} through ${counted(services, 'service')} in ${code(name)}`,
    example ? `trace ${code(example)}` : null,
    failures.length > FAILURES_SHOWN && `${failures.length - FAILURES_SHOWN} more services failed`,
    partial && 'the id is on too many rows to read them all',
  );
  return { text: notice(verdict), blocks: [paragraph(verdict), ...blocks, small] };
}
