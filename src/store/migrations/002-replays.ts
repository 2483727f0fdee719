export const sql = `
create table replays (
  id text primary key,
  workspace text not null,
  channel text not null,
  visibility text not null check (visibility in ('workspace', 'channel')),
  mode text not null check (mode in ('replay', 'game')),
  host text not null,
  incident json not null,
  incident_dir text not null,
  status text not null check (status in ('playing', 'paused', 'ended', 'stopped', 'failed')),
  reveal text not null check (reveal in ('hidden', 'revealing', 'shown')),
  cursor double precision not null,
  speed double precision not null,
  generation integer not null,
  progress json,
  told json,
  opening json,
  touched_at timestamptz not null default now(),
  created_at timestamptz not null default now()
);
create index replays_channel on replays (workspace, channel, incident_dir);
create index replays_hidden_games on replays (workspace) where mode = 'game' and reveal = 'hidden';
`;
