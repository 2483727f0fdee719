export const sql = `
create table exception_tickets (
  id integer generated always as identity primary key,
  workspace text not null,
  reason text not null check (reason in ('asked', 'rule', 'digest')),
  deploy text,
  summary text not null,
  issue text,
  created_at double precision not null
);

create table ticket_writes (
  id integer generated always as identity primary key,
  ticket integer not null references exception_tickets,
  key text not null,
  body text not null,
  labels text[] not null,
  place json,
  done boolean not null default false,
  attempts integer not null default 0,
  not_before double precision not null default 0,
  unique (ticket, key)
);

create table exceptions (
  id integer generated always as identity primary key,
  workspace text not null,
  fingerprint text not null,
  fingerprint_version integer not null,
  language text not null,
  type text not null,
  message text not null,
  frame text not null,
  merged_into integer references exceptions,
  muted boolean not null default false,
  resolved_at double precision,
  ticket integer references exception_tickets,
  held_at double precision
);

create table exception_fingerprints (
  workspace text not null,
  fingerprint text not null,
  exception integer not null references exceptions,
  primary key (workspace, fingerprint)
);

create table exception_sources (
  id integer generated always as identity primary key,
  workspace text not null,
  name text not null,
  position double precision not null,
  unique (workspace, name)
);

create table exception_samples (
  exception integer not null references exceptions,
  source integer not null references exception_sources on delete cascade,
  -- Deflated: PostgreSQL leaves a row under 2 kB as it is, and most traces are just under.
  sample bytea not null,
  devices json,
  primary key (exception, source)
);

create table exception_instances (
  id integer generated always as identity primary key,
  source integer not null references exception_sources on delete cascade,
  service text not null,
  host text not null,
  version text not null,
  spans double precision not null,
  lines double precision not null,
  unique (source, service, host, version)
);

-- An hour's sixty counts share a row, since a row costs ten times as much as a count. A null takes one bit.
create table exception_counts (
  instance integer not null references exception_instances on delete cascade,
  exception integer not null references exceptions,
  hour integer not null,
  minutes integer[] not null,
  primary key (instance, exception, hour)
);
`;
