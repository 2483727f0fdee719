export const sql = `
create table answers_shown (
  workspace text not null,
  audience text not null,
  fingerprint text not null,
  shown_at timestamptz not null default now(),
  primary key (workspace, audience, fingerprint)
);

alter table players add column hints_given json not null default '[]';
`;
