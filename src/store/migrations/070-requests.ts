export const sql = `
create table last_clicks (
  who text primary key,
  what text not null,
  request text not null,
  handled_at double precision not null
);

create table thread_imports (
  workspace text not null,
  channel text not null,
  thread_ts text not null,
  draft json not null,
  primary key (workspace, channel, thread_ts)
);
`;
