export const sql = `
alter table replays add column queue_place integer, add column queue_turn integer;
create index replays_unfinished on replays (workspace, status) where status in ('playing', 'paused');
create index tasks_channel on tasks (lane, (place ->> 'channel'), due);
alter table outbox add column foldable boolean not null default false;
`;
