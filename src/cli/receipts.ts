/** What `import` and `capture` share: progress, the receipt, and tidying up after Ctrl-C. */
import { rmSync } from 'node:fs';
import { describeReceipt, type Receipt } from '../ingest/receipt.js';
import { printable } from './ranking-output.js';

const PROGRESS_EVERY_MS = 200;
/** In a log file each report is a line of its own. */
const LOGGED_PROGRESS_EVERY_MS = 5000;

/** What `import` and `capture` show while they work and once they are done. */
export class ReceiptPrinter {
  private lastShown = performance.now();

  progress(text: string): void {
    const { isTTY, columns } = process.stderr;
    if (performance.now() - this.lastShown < (isTTY ? PROGRESS_EVERY_MS : LOGGED_PROGRESS_EVERY_MS)) return;
    this.lastShown = performance.now();
    process.stderr.write(isTTY ? `\r\u001b[K${printable(text).slice(0, columns - 1)}` : `${printable(text)}\n`);
  }

  async print(work: Promise<Receipt>, dir: string, json: boolean | undefined): Promise<void> {
    const receipt = await work.finally(() => process.stderr.isTTY && process.stderr.write('\r\u001b[K'));
    const lines = [...describeReceipt(receipt), `Next: faultline rank ${dir}`].map(printable);
    console.log(json ? JSON.stringify(receipt) : lines.join('\n'));
    if (receipt.complete !== false) return;
    console.error(printable(`${dir} was written, but is incomplete: ${receipt.missing?.[0]}`));
    process.exitCode = 1;
  }
}

export function removeOnInterrupt(scratch: string): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => {
      rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
      // The handler has gone, so this ends the process as the signal would have, even during a blocked read.
      process.kill(process.pid, signal);
    });
  }
}
