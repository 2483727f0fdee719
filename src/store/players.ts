/** Who plays in each game, and the leaderboard, which is worked out from their points. */
import type { Database } from './database.js';

export interface Player {
  player: string;
  guess: string | null;
  /** The cursor when they last changed their guess. */
  guessedAt: number | null;
  hints: number;
  /** As they were worded when bought. Later readings would be new hints. */
  hintsGiven: string[];
  wantsReveal: boolean;
}

export interface Standing {
  player: string;
  points: number;
  played: number;
  right: number;
  /** Right answers in a row, up to the last round that they played. */
  streak: number;
}

/** In the order in which they joined. */
export function playersOf(db: Database, replay: string): Promise<Player[]> {
  return db.query(
    `select player, guess, guessed_at as "guessedAt", hints, hints_given as "hintsGiven", wants_reveal as "wantsReveal"
     from players where replay = $1 order by joined`,
    [replay],
  );
}

/** Picking the same service again keeps the earlier time. */
export async function saveGuess(
  db: Database,
  replay: string,
  player: string,
  guess: string,
  at: number,
): Promise<void> {
  await db.query(
    `insert into players (replay, player, guess, guessed_at) values ($1, $2, $3, $4)
     on conflict (replay, player) do update set guess = $3, guessed_at = $4 where players.guess is distinct from $3`,
    [replay, player, guess, at],
  );
}

export async function chargeHint(db: Database, replay: string, player: string, given: string[]): Promise<void> {
  await db.query(
    `insert into players (replay, player, hints, hints_given) values ($1, $2, 1, $3::text::json)
     on conflict (replay, player) do update set hints = players.hints + 1, hints_given = excluded.hints_given`,
    [replay, player, JSON.stringify(given)],
  );
}

export async function saveVote(db: Database, replay: string, player: string, wantsReveal: boolean): Promise<void> {
  await db.query(
    `insert into players (replay, player, wants_reveal) values ($1, $2, $3)
     on conflict (replay, player) do update set wants_reveal = $3`,
    [replay, player, wantsReveal],
  );
}

/** Only rounds with points count towards the leaderboard. A right answer always earns some. */
export async function savePoints(db: Database, replay: string, player: string, points: number): Promise<void> {
  await db.query(
    `insert into players (replay, player, points) values ($1, $2, $3)
     on conflict (replay, player) do update set points = $3`,
    [replay, player, points],
  );
}

export function leaderboard(db: Database, place: { workspace: string; channel: string }): Promise<Standing[]> {
  return db.query(
    `with rounds as (
       select player, points, bool_and(points > 0) over (partition by player order by r.created_at desc) as unbroken
       from players p join replays r on r.id = p.replay
       where workspace = $1 and channel = $2 and points is not null
     )
     select player, sum(points)::int as points, count(*)::int as played,
       (count(*) filter (where points > 0))::int as "right", (count(*) filter (where unbroken))::int as streak
     from rounds group by player order by 2 desc, player`,
    [place.workspace, place.channel],
  );
}
