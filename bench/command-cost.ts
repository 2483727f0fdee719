import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const BIN = fileURLToPath(new URL('../bin/faultline.js', import.meta.url));
const PRINT_USAGE = 'data:text/javascript,process.on("exit",()=>console.log(JSON.stringify(process.resourceUsage())))';

/** The processor time and peak memory of a terminal command, in a process of its own. */
export function costOf(...args: string[]): { cpuMs: number; megabytes: number } {
  const output = execFileSync(process.execPath, ['--import', PRINT_USAGE, BIN, ...args], {
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const usage: NodeJS.ResourceUsage = JSON.parse(output.trim().split('\n').at(-1) ?? '');
  return {
    cpuMs: (usage.userCPUTime + usage.systemCPUTime) / 1000,
    megabytes: Math.round((usage.maxRSS * 1024) / 1e6),
  };
}
