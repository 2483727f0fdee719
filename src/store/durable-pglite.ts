/** PGlite as it comes never syncs. With PostgreSQL's own syncs passed to the disk, a commit outlives a power cut. */
import { fsyncSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';

const SYNC_OFF = '-F';
const SETTINGS = [
  // Emscripten's `fdatasync`, the default, does nothing and has no hook.
  'wal_sync_method=fsync',
  // PGlite fills its buffers at the start, used or not. The system caches the store's files anyway.
  'shared_buffers=8MB',
];

/** The part of Emscripten that maps files to Node's. */
interface Emscripten {
  NODEFS: {
    stream_ops: { fsync?(stream: { nfd: number }): void };
    /** Turns Node's errors into error numbers. */
    tryFSOperation(operation: () => void): void;
  };
}

function passSyncsOn(module: unknown): void {
  const { NODEFS } = module as Emscripten;
  NODEFS.stream_ops.fsync = ({ nfd }) => NODEFS.tryFSOperation(() => fsyncSync(nfd));
}

class SyncedFS extends NodeFS {
  override init(...[pglite, options]: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    return super.init(pglite, { ...options, preRun: [...(options.preRun ?? []), passSyncsOn] });
  }
}

export function openDurable(folder: string): Promise<PGlite> {
  const defaults = PGlite.defaultStartParams.filter((param) => param !== SYNC_OFF);
  const startParams = [...defaults, ...SETTINGS.flatMap((setting) => ['-c', setting])];
  return PGlite.create({ fs: new SyncedFS(folder), startParams });
}
