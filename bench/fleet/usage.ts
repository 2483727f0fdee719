/** What a process and its descendants use, from Linux's /proc. */
import { readFileSync } from 'node:fs';

const MS_PER_TICK = 10;

export interface Usage {
  cpuMs: number;
  megabytes: number;
}

export function usageOf(pid: number | undefined): Usage {
  try {
    const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
    // Its own user and system time, then that of the children that have ended.
    const ticks = read('stat').split(') ')[1].split(' ').slice(11, 15).map(Number);
    const own = {
      cpuMs: ticks.reduce((sum, each) => sum + each) * MS_PER_TICK,
      megabytes: Number(/VmRSS:\s+(\d+)/.exec(read('status'))?.[1] ?? 0) / 1024,
    };
    return total([own, ...(read(`task/${pid}/children`).match(/\d+/g) ?? []).map(Number).map(usageOf)]);
  } catch (error) {
    // It ended while it was being read.
    if (['ENOENT', 'ESRCH'].includes(String((error as NodeJS.ErrnoException).code))) return total([]);
    throw error;
  }
}

export function total(usages: Usage[]): Usage {
  const sum = (part: keyof Usage): number => usages.reduce((all, usage) => all + usage[part], 0);
  return { cpuMs: sum('cpuMs'), megabytes: sum('megabytes') };
}
