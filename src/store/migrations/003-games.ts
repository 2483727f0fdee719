export const sql = `
create table players (
  replay text not null references replays on delete cascade,
  player text not null,
  guess text,
  guessed_at double precision,
  hints integer not null default 0,
  wants_reveal boolean not null default false,
  points integer,
  joined integer generated always as identity,
  primary key (replay, player)
);

create table drills (
  workspace text not null,
  channel text not null,
  host text not null,
  weekday integer not null,
  minute_of_day integer not null,
  zone text not null,
  primary key (workspace, channel)
);
`;
