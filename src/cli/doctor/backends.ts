/** `doctor`'s checks of the queue and the store. */
import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import lockfile from 'proper-lockfile';
import { InputError } from '../../common/input-error.js';
import { Database } from '../../store/database.js';
import { pendingMigrations } from '../../store/migrate.js';
import type { Settings } from '../settings.js';
import { attempt, type Finding, ok, problem } from './finding.js';

const OLDEST_REDIS = 5;
const OLDEST_POSTGRES = 13;

async function checkRedis(url: string): Promise<Finding> {
  const { connectRedis } = await import('../../jobs/redis.js');
  const redis = await connectRedis(url, pino({ level: 'silent' }));
  const info = await redis.info().finally(() => redis.disconnect());
  const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)$`, 'm').exec(info)?.[1];
  const [version = '', policy = 'noeviction'] = [field('redis_version'), field('maxmemory_policy')];
  const name = field('valkey_version') ? `Valkey ${field('valkey_version')}` : `Redis ${version}`;
  if (Number.parseInt(version, 10) < OLDEST_REDIS) {
    return problem('queue', `${name} is too old.`, `Use Valkey, or Redis ${OLDEST_REDIS} or later.`);
  }
  if (field('role') === 'slave' && !redis.isCluster) {
    return problem('queue', `${name} is a read-only replica.`, 'Point REDIS_URL at the master, or at its Sentinels.');
  }
  if (policy === 'noeviction') return ok('queue', `${name}.`);
  const fix = "Put `maxmemory-policy noeviction` in the server's configuration.";
  return problem('queue', `${name} may drop jobs: its maxmemory-policy is ${policy}.`, fix);
}

export async function checkQueue({ redisUrl }: Settings): Promise<Finding[]> {
  if (!redisUrl) return [ok('queue', 'It shares the store.')];
  const fix = 'Start the server, or correct the host, port and password in REDIS_URL.';
  return attempt('queue', fix, () => checkRedis(redisUrl));
}

async function checkTables(db: Database, name: string): Promise<Finding> {
  try {
    const { length } = await pendingMigrations(db);
    return ok('store', `${name}, ${length === 0 ? 'up to date' : `with ${length} migrations for serve to apply`}.`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return problem('store', error.message, 'Install the version that wrote it, or a later one.');
  }
}

async function checkPostgres(url: string): Promise<Finding> {
  const { openPostgres } = await import('../../store/postgres.js');
  const db = new Database(await openPostgres(url, () => {}));
  try {
    const [server] = await db.query<{ major: number; isReadOnly: boolean; mayCreate: boolean; grant: string }>(
      `select current_setting('server_version_num')::int / 10000 as major,
         current_setting('transaction_read_only')::boolean as "isReadOnly",
         has_database_privilege(current_database(), 'create') and has_schema_privilege('public', 'create') as "mayCreate",
         format('ALTER DATABASE %I OWNER TO %I', current_database(), current_user) as grant`,
    );
    const name = `PostgreSQL ${server.major}`;
    if (server.major < OLDEST_POSTGRES)
      return problem('store', `${name} is too old.`, `Use ${OLDEST_POSTGRES} or later.`);
    if (server.isReadOnly) return problem('store', `${name} is read-only.`, 'Point DATABASE_URL at the primary.');
    if (server.mayCreate) return await checkTables(db, name);
    return problem('store', `${name} does not let this user create tables.`, `As an administrator: ${server.grant}`);
  } finally {
    await db.close();
  }
}

/** Opening PGlite writes to it, so a copy is opened. */
async function checkEmbedded(folder: string): Promise<Finding> {
  if (!existsSync(folder)) return ok('store', `Embedded. serve will create it in ${folder}.`);
  if (await lockfile.check(folder)) return ok('store', 'Embedded, and in use by a running faultline.');
  const { PGlite } = await import('@electric-sql/pglite');
  const copy = await mkdtemp(join(tmpdir(), 'faultline-doctor-'));
  try {
    await cp(folder, copy, { recursive: true });
    const pglite = await PGlite.create(copy).catch(() => undefined);
    if (pglite) return await checkTables(new Database(pglite), 'Embedded').finally(() => pglite.close());
    return problem('store', `${folder} is damaged.`, 'Move that folder away, and serve restores the last backup.');
  } finally {
    await rm(copy, { recursive: true });
  }
}

export function checkStore({ databaseUrl }: Settings, dataDir: string): Promise<Finding[]> {
  return databaseUrl
    ? attempt('store', 'Start the server, or correct DATABASE_URL.', () => checkPostgres(databaseUrl))
    : attempt('store', 'Run doctor as the user that runs serve.', () => checkEmbedded(join(dataDir, 'store')));
}
