/** Calls the methods of an object that lives in a worker thread. */
import { parentPort, Worker } from 'node:worker_threads';
import { Refusal, type RefusalReason } from './refusal.js';

type Reply = { id: number } & ({ result: unknown } | { refusal: [RefusalReason, string] } | { error: Error });
type Methods<Api> = { [Name in keyof Api]: Api[Name] extends (...args: never[]) => unknown ? Api[Name] : never };

/** Left to itself, V8 lets a heap grow with the machine's memory before it collects. */
const MAX_HEAP_MB = 768;

/** The thread starts at the first call. If it dies, the calls under way fail and the next one starts another. */
export class Thread<Api> {
  private worker: Worker | undefined;
  private readonly waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  private calls = 0;

  /** `entry` is a file in this folder that calls {@link answerCalls}. Threads run built JavaScript. */
  constructor(
    private readonly entry: string,
    private readonly workerData: unknown,
    /** Room for new objects. It is all in use before long, so only a thread that makes much garbage should have more. */
    private readonly youngMb = 12,
  ) {}

  call<Name extends keyof Api>(
    method: Name,
    ...args: Parameters<Methods<Api>[Name]>
  ): Promise<Awaited<ReturnType<Methods<Api>[Name]>>> {
    return this.callGiving([], method, ...args);
  }

  /** `buffers`, which the arguments hold, move to the thread and are empty here afterwards. */
  callGiving<Name extends keyof Api>(
    buffers: ArrayBuffer[],
    method: Name,
    ...args: Parameters<Methods<Api>[Name]>
  ): Promise<Awaited<ReturnType<Methods<Api>[Name]>>> {
    this.worker ??= this.start();
    const id = this.calls++;
    this.worker.postMessage({ id, method, args }, buffers);
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  async stop(): Promise<void> {
    await this.worker?.terminate();
  }

  private start(): Worker {
    const url = new URL(`../../dist/${this.entry}`, import.meta.url);
    const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MB, maxYoungGenerationSizeMb: this.youngMb };
    const worker = new Worker(url, { workerData: this.workerData, resourceLimits, execArgv: [] });
    let failure = new Error(`${this.entry} was stopped`);
    worker.on('error', (error) => {
      failure = error;
    });
    worker.on('exit', () => {
      this.worker = undefined;
      for (const { reject } of this.waiting.values()) reject(failure);
      this.waiting.clear();
    });
    return worker.on('message', (reply: Reply) => {
      const caller = this.waiting.get(reply.id);
      this.waiting.delete(reply.id);
      if ('result' in reply) caller?.resolve(reply.result as never);
      else caller?.reject('error' in reply ? reply.error : new Refusal(...reply.refusal));
    });
  }
}

export function answerCalls(api: object): void {
  parentPort?.on('message', async ({ id, method, args }) => {
    try {
      const result = await (api as Record<string, (...args: unknown[]) => unknown>)[method](...args);
      parentPort?.postMessage({ id, result });
    } catch (error) {
      parentPort?.postMessage(
        error instanceof Refusal ? { id, refusal: [error.reason, error.message] } : { id, error },
      );
    }
  });
}
