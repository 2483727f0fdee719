/** The verbs about exceptions: reports, triage, tickets, `canary` and `test`. */
import { InputError } from '../../common/input-error.js';
import { exceptionSettings } from '../../exceptions/settings.js';
import { exceptionGroups, findException, type Group, type Scope } from '../../exceptions/store/report.js';
import { deciding } from '../../exceptions/store/tickets.js';
import { mergeExceptions, setStanding, splitException } from '../../exceptions/store/triage.js';
import { titleOf } from '../../exceptions/tables.js';
import { Jira } from '../../exceptions/tickets/jira.js';
import { openTicket } from '../../exceptions/tickets/ticket-rule.js';
import { shortFingerprint } from '../../exceptions/tickets/wording.js';
import type { TestRunInput, TestRunOutput } from '../../jobs/tasks/test-run.js';
import { code, markdown, mention, notice } from '../blocks.js';
import { sampleMessage, testMessage, ticketQuestion } from '../exceptions/messages.js';
import { askForCanary, askForExceptions, questionTasks } from '../exceptions/questions.js';
import { mayReadRecordedExceptions, openIncidents, scopeOf } from '../exceptions/sources.js';
import { issueLink, queueTicketWrites, ticketWriteTask } from '../exceptions/ticket-sender.js';
import { startUpkeep } from '../exceptions/upkeep.js';
import type { Feature, Handler, Request, Task } from '../feature.js';
import { refuseIfInGame } from '../incidents.js';
import { requirePermission } from '../permissions.js';
import { unquoted } from '../verbs.js';

const SHORTEST_TEST_ID = 3;
const LONGEST_TEST_ID = 200;

/** What this person can see here, and the part of it that is not private to this channel. */
async function scopesOf(request: Request): Promise<{ visible: Scope; shared: Scope }> {
  const { bot, place } = request;
  const [entries, withRecording] = [await openIncidents(bot, place), await mayReadRecordedExceptions(request)];
  const shared = entries.filter(({ visibility }) => visibility === 'workspace');
  return { visible: scopeOf(bot, entries, withRecording), shared: scopeOf(bot, shared, withRecording) };
}

/** An exception that this person can see here, by the start of its fingerprint, with its group. */
async function named(request: Request, typed: string, known?: Scope): Promise<{ id: number; group: Group }> {
  const { bot } = request;
  const scope = known ?? (await scopesOf(request)).visible;
  const found = await findException(bot.db, scope, typed);
  const [group] = await exceptionGroups(bot.db, { ...scope, group: found.group });
  return { id: found.id, group };
}

function nameOf(group: Group): string {
  return `${code(shortFingerprint(group.fingerprint))} ${code(titleOf(group), 150)}`;
}

/** These changes are for the whole workspace, so they are said in public. */
async function announce({ bot, place, user }: Request, what: string): Promise<void> {
  const text = `${mention(user)} ${what}`;
  await bot.outbox.post(place, { text: notice('An exception group was changed'), blocks: [markdown(text)] });
}

function changeStanding(verb: string, muted: boolean, resolves: boolean): Handler {
  return async (request) => {
    await requirePermission(request, 'triage');
    const { id, group } = await named(request, request.text);
    await request.commit(async () => {
      await setStanding(request.bot.db, id, muted, resolves ? Date.now() : null);
      await announce(request, `${verb} ${nameOf(group)}`);
    });
  };
}

async function merge(request: Request): Promise<void> {
  await requirePermission(request, 'triage');
  const words = request.text.split(/[\s,]+/).filter((word) => word !== 'into');
  if (words.length !== 2) throw new InputError('Give two fingerprints. The first becomes part of the second.');
  const [merged, kept] = [await named(request, words[0]), await named(request, words[1])];
  if (merged.group.id === kept.group.id) throw new InputError('Those are one group already.');
  await request.commit(async () => {
    await deciding(request.bot.db, () => mergeExceptions(request.bot.db, merged.id, kept.id));
    await announce(request, `merged ${nameOf(merged.group)} into ${nameOf(kept.group)}`);
  });
}

async function split(request: Request): Promise<void> {
  await requirePermission(request, 'triage');
  const { id, group } = await named(request, request.text);
  await request.commit(async () => {
    const freed = await splitException(request.bot.db, id);
    if (freed === 0) throw new InputError('That group has one fingerprint, and no log lines are kept to split it by.');
    await announce(request, `split ${freed} off from ${nameOf(group)}`);
  });
}

/** A ticket says what the whole workspace may see. If that is nothing, the private sample goes only once it is confirmed. */
async function ticket(request: Request, isConfirmed = false): Promise<void> {
  const { bot, place } = request;
  const { jira } = exceptionSettings(bot);
  if (!jira) throw new InputError('No Jira is set up. docs/exceptions.md tells the operator how.');
  await requirePermission(request, 'tickets');
  // Found first, since it may ask Slack, which a transaction must not wait for.
  const { visible, shared } = await scopesOf(request);
  await request.commit(() =>
    deciding(bot.db, async () => {
      const { group } = await named(request, request.text, visible);
      if (group.ticket === null) {
        const [sharedPart] = await exceptionGroups(bot.db, { ...shared, group: group.id });
        if (!sharedPart && !isConfirmed) return request.tell(ticketQuestion(group, jira.project));
        await openTicket(bot.db, bot.workspace, 'asked', [sharedPart ?? group], Date.now(), place);
        return queueTicketWrites(bot);
      }
      const text =
        group.issue === null
          ? 'Its ticket is on its way to Jira.'
          : `It has a ticket: ${issueLink(new Jira(jira), group.issue)}`;
      await request.tell({ text, blocks: [markdown(text)] });
    }),
  );
}

const TRIAGE: Record<string, Handler> = {
  show: async (request) => request.tell(sampleMessage((await named(request, request.text)).group)),
  mute: changeStanding('muted', true, false),
  resolve: changeStanding('resolved', false, true),
  reopen: changeStanding('reopened', false, false),
  unmute: changeStanding('unmuted', false, false),
  merge,
  split,
  ticket: (request) => ticket(request),
};

const testTask: Task<TestRunInput, TestRunOutput> = {
  name: 'test-run',
  async done({ bot, place, input, output }) {
    await refuseIfInGame(bot, place, output.dir);
    await bot.outbox.post(place, testMessage(input.id, output));
  },
};

async function traceTest({ bot, place, text, run }: Request): Promise<void> {
  const id = unquoted(text);
  if (id.length < SHORTEST_TEST_ID || id.length > LONGEST_TEST_ID) {
    throw new InputError(
      `Give the test's id or a trace id, of ${SHORTEST_TEST_ID} to ${LONGEST_TEST_ID} characters, as in /faultline test checkout-412.`,
    );
  }
  const entries = (await openIncidents(bot, place)).sort((a, b) => b.manifest.end - a.manifest.end);
  await run(testTask, { id, incidents: entries.map(({ name, dir }) => ({ name, dir })) });
}

export const feature: Feature = {
  commands: {
    exceptions: {
      usage: '[service] [incident] [window]',
      help: 'Distinct exceptions, by time and place',
      run: askForExceptions,
    },
    ...Object.fromEntries(Object.entries(TRIAGE).map(([verb, run]) => [`exceptions ${verb}`, { run }])),
    'exceptions merge': {
      usage: 'A B',
      help: 'Joins two groups. Also `show`, `split`, `mute`, `resolve`, `reopen` and `ticket`, with one fingerprint',
      run: merge,
    },
    canary: { usage: 'SERVICE OLD NEW', help: 'Whether a release added exceptions', run: askForCanary },
    test: { usage: 'ID', help: 'The services that broke a test, deepest first', run: traceTest },
  },
  actions: {
    async 'private-ticket'(request) {
      await ticket(request, true);
      await request.dismiss();
    },
    async exception(request) {
      const [verb, text = ''] = request.text.split(' ');
      if (Object.hasOwn(TRIAGE, verb)) await TRIAGE[verb]({ ...request, text });
    },
  },
  repeatable: ['exception'],
  tasks: [...questionTasks, testTask, ticketWriteTask],
  start: startUpkeep,
};
