import { DuckDBInstance } from '@duckdb/node-api';

const connection = await (await DuckDBInstance.create()).connect();

/** Asks DuckDB, so that the files are checked by a reader that shares no code with their writer. */
export async function sql(query: string): Promise<any[]> {
  const rows = (await connection.runAndReadAll(query)).getRowObjectsJS();
  return rows.map((row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, cell]) => [name, typeof cell === 'bigint' ? Number(cell) : cell]),
    ),
  );
}
