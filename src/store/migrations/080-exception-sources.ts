export const sql = `
-- A title was kept once for the workspace, from whichever source came first, and so outlived and outreached a private
-- one. Nothing says which source that was, so none is carried over: a sample with no title is named from its own text.
alter table exceptions drop column type, drop column message, drop column frame;
alter table exception_samples add column title json;

-- Text that waits for Jira may quote such a title, or a private sample that nobody was asked about.
update exception_tickets tickets
set summary = 'Exception ' || coalesce((select left(key, 8) from ticket_writes where ticket = tickets.id order by id limit 1), '');
update ticket_writes set body = 'From faultline. In Slack, /faultline exceptions show ' || left(key, 16) || ' has the details.'
where not done;

-- What tells a second export of the same events from another pod's. Only incidents have these.
alter table exception_instances add column repeats double precision not null default 0, add column hashes json;
update exception_instances set repeats = lines;
create table exception_hashes (
  instance integer not null references exception_instances on delete cascade,
  exception integer not null references exceptions,
  minute integer not null,
  count integer not null,
  hashes integer[] not null
);
create index on exception_hashes (instance);

-- So each incident is read again when it is next asked about.
update exception_sources set position = 0 where name <> 'recording';
`;
