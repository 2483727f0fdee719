/** Who may do the things that reach beyond a channel or cannot be undone. docs/access.md gives the rules. */
import type { UsersInfoResponse } from '@slack/web-api';
import { z } from 'zod';
import { InputError } from '../common/input-error.js';
import type { Bot, Request } from './feature.js';
import { refusalOf } from './slack-client.js';

const GROUPS = {
  everyone: 'everyone',
  members: 'full members of this workspace',
  admins: "this workspace's admins",
  adder: 'whoever added the incident',
};
type Group = keyof typeof GROUPS;

const ACTIONS = {
  capture: 'Capturing',
  culprit: 'Recording an incident’s answer',
  delete: 'Deleting an incident',
  recorder: 'Reading the recording',
  tickets: 'Filing a ticket',
  triage: 'Muting, resolving or merging exceptions',
};
export type Action = keyof typeof ACTIONS;

const USER_ID = /^[UW][A-Z\d]{2,}$/;

function people(...groups: Group[]): z.ZodType<string[]> {
  const words = ['nobody', 'everyone', 'members', 'admins', ...groups];
  const one = z
    .string()
    .refine(
      (name) => words.includes(name) || USER_ID.test(name),
      `Expected ${words.join(', ')} or an id like U012AB3CD`,
    );
  return z
    .preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(one))
    .transform((names) => names.filter((name) => name !== 'nobody'));
}

/** The `access` section of the settings file. */
export const accessSettings = z.strictObject({
  capture: people().default(['members']),
  culprit: people().default(['members']),
  delete: people('adder').default(['adder', 'admins']),
  recorder: people().default(['members']),
  tickets: people().default(['members']),
  triage: people().default(['members']),
  /** Other workspaces whose people count as this one's, as in one Enterprise Grid. */
  workspaces: z.array(z.string().regex(/^[TE][A-Z\d]+$/, 'Expected an id like T012AB3CD')).default([]),
});

type SlackUser = NonNullable<UsersInfoResponse['user']>;

function isOurWorkspace({ workspace, config }: Bot, team: string | undefined): boolean {
  return team === workspace || config.section('access', accessSettings).workspaces.includes(String(team));
}

/** On Enterprise Grid a person is in several workspaces, and the one that Slack gives as theirs may be any of them. */
function joinsUsThroughGrid(bot: Bot, { enterprise_user: member }: SlackUser): boolean {
  return [member?.enterprise_id, ...(member?.teams ?? [])].some((team) => isOurWorkspace(bot, team));
}

/** Asked each time, so that a change of role in Slack holds at once. */
async function userInSlack({ bot, user }: Request): Promise<SlackUser> {
  const answer = await bot.slack.users.info({ user }).catch((err) => {
    if (refusalOf(err) === 'user_not_found') return undefined;
    bot.log.warn({ err }, 'Slack would not say who someone is');
    throw new InputError('Slack did not tell me your role, which I need for that. Try again in a moment.');
  });
  return answer?.user ?? { deleted: true };
}

/** Every command can list or show the workspace's incidents, so people from outside it get none. */
export async function refuseOtherWorkspace(request: Request, team: string): Promise<void> {
  if (isOurWorkspace(request.bot, team) || joinsUsThroughGrid(request.bot, await userInSlack(request))) return;
  throw new InputError(`I only answer people of my own workspace. The operator can add ${team} to access.workspaces.`);
}

async function groupsInSlack(request: Request): Promise<Group[]> {
  const { bot } = request;
  const person = await userInSlack(request);
  const isOurs = isOurWorkspace(bot, person.team_id ?? bot.workspace) || joinsUsThroughGrid(bot, person);
  const isGuest = person.is_restricted || person.is_ultra_restricted || person.is_stranger;
  if (isGuest || person.is_bot || person.deleted || !isOurs) return [];
  return person.is_admin || person.is_owner ? ['members', 'admins'] : ['members'];
}

/** `owner` is who added the incident concerned. Throws if the answer depends on a role that Slack will not give. */
export async function isAllowed(request: Request, action: Action, owner?: string): Promise<boolean> {
  const allowed = request.bot.config.section('access', accessSettings)[action];
  const known = ['everyone', request.user, ...(owner === request.user ? ['adder'] : [])];
  if (known.some((name) => allowed.includes(name))) return true;
  return (await groupsInSlack(request)).some((group) => allowed.includes(group));
}

export async function requirePermission(request: Request, action: Action, owner?: string): Promise<void> {
  if (await isAllowed(request, action, owner)) return;
  const allowed = request.bot.config.section('access', accessSettings)[action];
  const who = [...new Set(allowed.map((name) => GROUPS[name as Group] ?? 'certain people'))].join(' and ');
  throw new InputError(
    `${ACTIONS[action]} is ${who ? `only for ${who}` : 'turned off'}. The operator sets that with access.${action} in faultline.yaml.`,
  );
}
