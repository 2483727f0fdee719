import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Where a leak ends. */
const HEAP_MB = 256;

type Program = 'shop' | 'proxies';

/** Starts the lab's programs, and knows each process so that it can end them all. */
export class Processes {
  private readonly running = new Set<ChildProcess>();
  stopped = false;

  private constructor(private readonly dir: string) {}

  /** Bundled, a service starts in a fraction of the time that loading the SDK file by file takes. */
  static async prepare(): Promise<Processes> {
    const dir = await realpath(await mkdtemp(join(tmpdir(), 'faultline-shop-')));
    await build({
      absWorkingDir: import.meta.dirname,
      entryPoints: { shop: 'service/main.ts', proxies: 'proxies.ts' },
      outdir: dir,
      bundle: true,
      platform: 'node',
      // The SDK instruments `node:http` by hooking `require`.
      format: 'cjs',
      define: { 'import.meta.dirname': '__dirname' },
      outExtension: { '.js': '.cjs' },
    });
    return new Processes(dir);
  }

  /** Resolves with the process and its first message, which it sends once it listens. */
  async start<Ready>(program: Program, argument: object = {}): Promise<[ChildProcess, Ready]> {
    if (this.stopped) throw new Error('The shop has been stopped.');
    const child = fork(join(this.dir, `${program}.cjs`), [JSON.stringify(argument)], {
      execArgv: [`--max-old-space-size=${HEAP_MB}`],
      // The user's OTEL_ settings, such as headers and resource attributes, are not for the lab.
      env: {},
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      // Out of the terminal's reach, or Ctrl-C would look like a crash.
      detached: true,
    });
    this.running.add(child);
    let complaint = '';
    child.stderr?.on('data', (chunk) => (complaint += chunk));
    return new Promise((resolve, reject) => {
      // This also takes the error of a message to a process that has just crashed.
      child.on('error', reject);
      child.once('message', (ready) => resolve([child, ready as Ready]));
      child.once('exit', () => {
        this.running.delete(child);
        reject(new Error(`A process of the shop ended before it was ready. ${complaint}`));
      });
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all([...this.running].map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    await rm(this.dir, { recursive: true, force: true });
  }
}
