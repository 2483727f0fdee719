export const sql = `
create table summary_drafts (
  workspace text not null,
  channel text not null,
  thread_ts text not null,
  revision int not null default 0,
  period json,
  own_words json not null default '{}',
  posted json,
  primary key (workspace, channel, thread_ts)
);

create table summary_marks (
  workspace text not null,
  channel text not null,
  line_id text not null,
  mark text not null,
  marked_by text not null,
  primary key (workspace, channel, line_id, mark)
);
`;
