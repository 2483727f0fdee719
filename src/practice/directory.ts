/** The made-up workspace: its people, its channels and its one app. */
import type { Channel, User } from './model.js';

export const TEAM = { id: 'T0PRACTICE', name: 'Practice', domain: 'practice' };
/** The organisation that it is part of on Enterprise Grid, and another workspace there. */
export const GRID = { id: 'E0PRACTICE', sibling: 'T0SIBLING' };
export const APP_ID = 'A0FAULTLINE';
export const BOT_ID = 'B0FAULTLINE';

export const USERS = {
  bot: 'U0FAULTLINE',
  onCall: 'U0ONCALL',
  lead: 'U0LEAD',
  owner: 'U0OWNER',
  /** A guest, and not a member of the private channel. */
  support: 'U0SUPPORT',
} as const;

export const CHANNELS = {
  public: 'C0INCIDENTS',
  private: 'C0SECURITY',
  /** Public, and the bot has not joined it. */
  unjoined: 'C0GENERAL',
} as const;

function person(id: string, name: string, role: string, tz: string): User {
  return { id, name, real_name: role, tz, is_bot: false };
}

export const DIRECTORY: User[] = [
  // Whoever opens the page starts as this one, so their own files and schedules are read in their own zone.
  {
    ...person(USERS.onCall, 'oncall', 'On-call engineer', Intl.DateTimeFormat().resolvedOptions().timeZone),
    is_admin: true,
  },
  person(USERS.lead, 'lead', 'Incident lead', 'America/New_York'),
  person(USERS.owner, 'owner', 'Service owner', 'Asia/Tokyo'),
  { ...person(USERS.support, 'support', 'Support agent', 'Europe/Berlin'), is_restricted: true },
  { id: USERS.bot, name: 'faultline', real_name: 'faultline', tz: 'UTC', is_bot: true },
];

/** The direct conversation between a person and the bot. */
export function directChannel(user: string): string {
  return `D${user.slice(1)}`;
}

export function startingChannels(): Channel[] {
  const people = DIRECTORY.filter((user) => !user.is_bot).map((user) => user.id);
  return [
    {
      id: CHANNELS.public,
      name: 'incidents',
      kind: 'public',
      topic: 'Replays, drills and postmortems',
      members: [...people, USERS.bot],
    },
    {
      id: CHANNELS.private,
      name: 'security',
      kind: 'private',
      topic: 'What is imported here stays here',
      members: [USERS.onCall, USERS.lead, USERS.owner, USERS.bot],
    },
    { id: CHANNELS.unjoined, name: 'general', kind: 'public', topic: 'Everything else', members: people },
    ...people.map(
      (id): Channel => ({
        id: directChannel(id),
        name: 'faultline',
        kind: 'im',
        topic: 'Just you and the bot',
        members: [id, USERS.bot],
      }),
    ),
  ];
}
