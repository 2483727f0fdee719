export const sql = `
create table watches (
  workspace text not null,
  channel text not null,
  state json not null,
  primary key (workspace, channel)
);

create table outages (
  id text primary key,
  workspace text not null,
  opened_at double precision not null,
  state json not null
);
create index outages_by_time on outages (workspace, opened_at);

create table alerts (
  workspace text not null,
  key text not null,
  text json not null,
  firing boolean not null,
  outage text,
  heard_at double precision not null,
  primary key (workspace, key)
);
`;
