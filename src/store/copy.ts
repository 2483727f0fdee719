/** A whole store's rows as plain data: what a backup holds, and what a move to PostgreSQL carries. */
import type { Database } from './database.js';
import { migrate } from './migrate.js';

export interface Copy {
  /** The rows fit the tables as these migrations left them. */
  migrations: string[];
  /** Each table's rows, as the text of a JSON array. */
  tables: Record<string, string>;
}

/** Each table comes after those that it refers to. Switching foreign keys off instead would need a superuser. */
async function tableNames(db: Database): Promise<string[]> {
  const tables = await db.query<{ name: string }>(
    `with recursive depths (id, depth) as (
       select oid, 0 from pg_class where relnamespace = 'public'::regnamespace and relkind = 'r' and relname <> 'migrations'
       union select conrelid, depth + 1 from depths join pg_constraint on confrelid = id and conrelid <> id
     )
     select quote_ident(relname) as name from depths join pg_class on pg_class.oid = id group by relname order by max(depth), 1`,
  );
  return tables.map((table) => table.name);
}

export function copyOf(db: Database): Promise<Copy> {
  return db.transaction(async () => {
    const migrations = await db.query<{ name: string }>('select name from migrations order by name');
    const copy: Copy = { migrations: migrations.map(({ name }) => name), tables: {} };
    for (const name of await tableNames(db)) {
      // A row's own text form reads back exactly, whatever its columns' types.
      const [{ rows }] = await db.query<{ rows: string }>(
        `select coalesce(json_agg(whole::text), '[]')::text as rows from public.${name} whole`,
      );
      copy.tables[name] = rows;
    }
    return copy;
  });
}

export async function rowCounts(db: Database): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const name of await tableNames(db)) {
    [{ count: counts[name] }] = await db.query<{ count: number }>(`select count(*)::int from public.${name}`);
  }
  return counts;
}

/** Fills a store that has no rows. Migrations that the copy has not had run afterwards, over its rows. */
export function fillFrom(db: Database, { migrations, tables }: Copy): Promise<void> {
  return db.transaction(async () => {
    await migrate(db, migrations);
    for (const name of (await tableNames(db)).filter((each) => each in tables)) {
      await db.query(
        `insert into public.${name} overriding system value
         select whole.* from json_array_elements_text($1::text::json) line, lateral unnest(array[line::public.${name}]) whole`,
        [tables[name]],
      );
    }
    const counters = await db.query<{ statement: string }>(
      `select format('select setval(%L, max(%I)) from public.%I', counter, column_name, table_name) as statement
       from information_schema.columns, pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) counter
       where table_schema = 'public' and counter is not null`,
    );
    for (const { statement } of counters) await db.exec(statement);
    await migrate(db);
  });
}
