/** Starts the lab's programs in a temporary folder, and knows each process so that it can end them all. */
import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { chmod, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { end } from '../test/support/processes.js';

const ROOT = dirname(import.meta.dirname);

/** Remembers the last line that it read, and kills those process groups when its input ends. */
const JANITOR = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups';

type Program = 'shop' | 'network' | 'card-processor';

export class Processes {
  /** Each with the signal that ends it at once. */
  private readonly running = new Map<ChildProcess, NodeJS.Signals>();
  /** However the lab ends, even by `kill -9`, nothing is left running. */
  private readonly janitor = spawn('sh', ['-c', JANITOR], { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
  /** Paths of this machine that must not reach the telemetry, the longer first. */
  readonly folders: string[];
  stopped = false;

  private constructor(readonly dir: string) {
    this.folders = [dir, ROOT, process.execPath].sort((a, b) => b.length - a.length);
  }

  static async prepare(): Promise<Processes> {
    const dir = await realpath(await mkdtemp(join(tmpdir(), 'faultline-shop-')));
    // PostgreSQL may run as another user, and has to reach its own folder.
    await chmod(dir, 0o711);
    await build({
      absWorkingDir: import.meta.dirname,
      entryPoints: { shop: 'service/main.ts', network: 'network.ts', 'card-processor': 'card-processor.ts' },
      outdir: dir,
      bundle: true,
      platform: 'node',
      // The SDK instruments libraries by hooking `require`.
      packages: 'external',
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
    });
    return new Processes(dir);
  }

  /** A program gets no environment but `options.env`: the user's proxies and OTEL_ settings are not for the lab. */
  spawn(command: string, args: string[], options: SpawnOptions = {}, stop: NodeJS.Signals = 'SIGKILL'): ChildProcess {
    if (this.stopped) throw new Error('The shop has been stopped.');
    // Detached, it is out of the terminal's reach, or Ctrl-C would look like a crash.
    const child = spawn(command, args, { cwd: this.dir, env: {}, detached: true, ...options });
    const tellJanitor = (): void => {
      if (!this.stopped)
        this.janitor.stdin.write(`${[...this.running.keys()].map(({ pid }) => `-${pid}`).join(' ')}\n`);
    };
    if (child.pid) this.running.set(child, stop);
    tellJanitor();
    child.once('exit', () => {
      this.running.delete(child);
      tellJanitor();
    });
    return child;
  }

  /** Resolves with the process and its first message, which is the port that it listens on. */
  node(program: Program, argument: object = {}, env: NodeJS.ProcessEnv = {}): Promise<[ChildProcess, number]> {
    const child = this.spawn(process.execPath, [join(this.dir, `${program}.cjs`), JSON.stringify(argument)], {
      env: { ...env, NODE_PATH: join(ROOT, 'node_modules') },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    let complaint = '';
    child.stderr?.on('data', (chunk) => (complaint += chunk));
    return new Promise((resolve, reject) => {
      // This also takes the error of a message to a process that has just crashed.
      child.on('error', reject);
      child.once('message', (port) => resolve([child, Number(port)]));
      child.once('close', () => reject(new Error(`A process of the shop ended before it was ready. ${complaint}`)));
    });
  }

  async stop(): Promise<void> {
    if (this.stopped) return;
    this.stopped = true;
    await Promise.all([...this.running].map(([child, signal]) => end(child, signal)));
    this.janitor.stdin.end('\n');
    await rm(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}
