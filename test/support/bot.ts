import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { type ServeOptions, startServer } from '../../src/cli/server.js';
import type { Settings } from '../../src/cli/settings.js';
import { Shutdown } from '../../src/cli/shutdown.js';
import { CHANNELS } from '../../src/practice/directory.js';
import type { Driver } from '../../src/practice/driver.js';
import type { As } from '../../src/practice/people.js';
import { DEFAULT_CAPACITY } from '../../src/replay/pacing.js';
import { ROOT, scratch } from './paths.js';
import { launchIn } from './processes.js';

export { slackEnv } from './processes.js';

export const GUIDED = join(ROOT, 'incidents', 'guided');

export const testLog = pino({ level: process.env.TEST_LOG ?? 'silent' });

/** A data folder with an empty PGlite in it. Creating one takes seconds, so it is done once and copied. */
export function dataFolder() {
  const template = join(ROOT, 'node_modules', '.cache', 'empty-pglite');
  if (!existsSync(template)) {
    const made = `${template}-${process.pid}`;
    mkdirSync(made, { recursive: true });
    execFileSync(process.execPath, [join(ROOT, 'dist', 'store', 'create-embedded.js'), made]);
    if (existsSync(template)) rmSync(made, { recursive: true });
    else renameSync(made, template);
  }
  const data = scratch();
  cpSync(template, join(data, 'store'), { recursive: true });
  return data;
}

/** `serve` in this process, with its practice channel and no rate limits. */
export async function serveHere(options: Partial<ServeOptions> = {}, settings: Partial<Settings> = {}) {
  const shutdown = new Shutdown(testLog, 60_000);
  const data = options.data ?? dataFolder();
  const defaults = { port: 0, host: '127.0.0.1', slackPort: 0, slackHost: '127.0.0.1', incidents: [], pacing: false };
  const { url, bot, practice } = await startServer(
    { ...defaults, scorer: 'default', worker: true, capacity: DEFAULT_CAPACITY, data, ...options },
    { logLevel: 'silent', ...settings },
    testLog,
    shutdown,
  );
  Object.assign(practice!.settings, { rateLimits: false, ackDeadlineMs: 60_000 });
  return { url, bot, data, practice: practice!, slack: practice!.drive(), stop: shutdown.run };
}

export type Served = Awaited<ReturnType<typeof serveHere>>;

export const launch = (args: string[], env: Record<string, string> = {}, cwd = scratch()) => launchIn(cwd, args, env);

/** Types a slash command and gives the first message that the bot then posts in the channel, public or private. */
export async function ask(slack: Driver, command: string, as: As = {}) {
  const { channel = CHANNELS.public } = as;
  const after = slack.post('', as).ts;
  await slack.command(`/faultline ${command}`, as);
  return slack.waitForMessage((message) => !message.thread_ts, { channel, after });
}
