export const sql = `
create table outbox (
  seq integer generated always as identity primary key,
  key text not null unique,
  workspace text not null,
  channel text not null,
  thread_ts text,
  under text references outbox (key) on delete cascade,
  only_for text,
  response_url text,
  message json not null,
  version integer not null default 1,
  shown_version integer not null default 0,
  state text not null default 'waiting' check (state in ('waiting', 'sent', 'failed')),
  attempts integer not null default 0,
  file_id text,
  ts text,
  urgent boolean not null default false,
  not_before timestamptz not null default now(),
  created_at timestamptz not null default now()
);
create index outbox_waiting on outbox (workspace, seq) where state = 'waiting';
create index outbox_stale on outbox (workspace) where state = 'sent' and shown_version < version;
create index outbox_ts on outbox (channel, ts);
create index outbox_under on outbox (under);

create table tasks (
  id text primary key,
  name text not null,
  lane text not null,
  place json not null,
  input json not null,
  due double precision not null
);

create table seen_events (
  id text primary key,
  seen_at timestamptz not null default now()
);
`;
