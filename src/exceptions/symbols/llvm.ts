import { execFileSync } from 'node:child_process';
import type { Frame } from '../trace.js';

interface Symbol {
  FunctionName: string;
  FileName: string;
  Line: number;
}

const TIMEOUT_MS = 60_000;
const MAX_REMEMBERED = 100_000;

/** Names native addresses. A binary is only ever read, and its name comes from the operator, never from a log. */
export class Symbolizer {
  private readonly known = new Map<string, Symbol[]>();
  private readonly failed = new Set<string>();

  constructor(private readonly warn: (text: string) => void) {}

  /** The lines that each frame stands for, several where calls were inlined, or null where the binary has no name for it. */
  lines(binary: string, frames: Frame[]): (string | null)[] {
    if (this.known.size > MAX_REMEMBERED) this.known.clear();
    const addresses = frames.map(({ address }) => `0x${address?.toString(16)}`);
    const unknown = addresses.filter((address) => !this.known.has(address + binary));
    this.lookUp(binary, unknown);
    return frames.map(({ text }, index) => {
      const symbols =
        this.known.get(addresses[index] + binary)?.filter(({ FunctionName }) => FunctionName !== '') ?? [];
      const tombstone = /^\s*#\d+ pc \w+ +\S+/.exec(text)?.[0];
      const lines = symbols.map(({ FunctionName, FileName, Line }) =>
        tombstone
          ? `${tombstone} (${FunctionName}+0)`
          : `    @ ${addresses[index]} ${FunctionName}${FileName && ` at ${FileName}:${Line}`}`,
      );
      return lines.join('\n') || null;
    });
  }

  private lookUp(binary: string, addresses: string[]): void {
    if (addresses.length === 0 || this.failed.has(binary)) return;
    try {
      const output = execFileSync(
        'llvm-symbolizer',
        ['--output-style=JSON', '--relativenames', `--obj=${binary}`, ...addresses],
        {
          encoding: 'utf8',
          timeout: TIMEOUT_MS,
          stdio: ['ignore', 'pipe', 'ignore'],
          // Left set, this would send the binary's build id to a server.
          env: { ...process.env, DEBUGINFOD_URLS: '' },
        },
      );
      const answers: { Symbol?: Symbol[] }[] = JSON.parse(output);
      for (const [index, address] of addresses.entries())
        this.known.set(address + binary, answers[index]?.Symbol ?? []);
    } catch (error) {
      this.failed.add(binary);
      const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      this.warn(
        `Addresses in ${binary} stay unnamed: llvm-symbolizer ${isMissing ? 'is not installed' : 'could not read it'}.`,
      );
    }
  }
}
