export const sql = `
create table thread_links (
  workspace text not null,
  channel text not null,
  thread_ts text not null,
  incident_id text not null,
  incident_dir text not null,
  culprit text,
  confirmed_by text,
  primary key (workspace, channel, thread_ts)
);

create table thread_readings (
  workspace text not null,
  channel text not null,
  thread_ts text not null,
  progress json not null,
  not_before double precision not null,
  primary key (workspace, channel, thread_ts)
);
`;
