import { DuckDBInstance } from '@duckdb/node-api';

/** Runs statements in DuckDB, which stands for the other programs that write incident folders. */
export async function duckdb(...statements: string[]) {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  for (const statement of ["SET TimeZone = 'UTC'", ...statements]) await connection.run(statement);
  connection.closeSync();
  instance.closeSync();
}
