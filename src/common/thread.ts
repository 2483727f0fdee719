/** Calls the methods of an object that lives in a worker thread. Arguments and results must be plain data. */
import { parentPort, type ResourceLimits, Worker } from 'node:worker_threads';
import { InputError } from './input-error.js';

type Methods<Api> = { [Name in keyof Api]: Api[Name] extends (...args: never[]) => unknown ? Api[Name] : never };
type ArgumentsOf<Api, Name extends keyof Api> = Parameters<Methods<Api>[Name]>;
type ResultOf<Api, Name extends keyof Api> = Promise<Awaited<ReturnType<Methods<Api>[Name]>>>;
type Reply = { id: number; result: unknown } | { id: number; error: { name: string; message: string } };

export interface ThreadOptions<Event> {
  workerData?: unknown;
  resourceLimits?: ResourceLimits;
  /** Hears what the thread passes to {@link announce}. */
  onEvent?(event: Event): void;
  /** Hears why the thread died, even when no call was under way. */
  onCrash?(error: Error): void;
}

/**
 * The thread starts at the first call, and keeps the process alive only during calls. If it dies or is stopped, the
 * calls under way fail and the next one starts another. An error keeps its fields, and an `InputError` its class.
 */
export class Thread<Api, Event = never> {
  private worker: Worker | undefined;
  private readonly waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  private calls = 0;
  /** It has answered a call, and still runs. */
  isReady = false;

  /** `entry` is a file under `dist/` that calls {@link answerCalls}. Node cannot start a thread from TypeScript. */
  constructor(
    private readonly entry: string,
    private readonly options: ThreadOptions<Event> = {},
  ) {}

  get callsUnderWay(): number {
    return this.waiting.size;
  }

  call<Name extends keyof Api>(method: Name, ...args: ArgumentsOf<Api, Name>): ResultOf<Api, Name> {
    return this.callGiving([], method, ...args);
  }

  /** `buffers`, which the arguments hold, move to the thread and are empty here afterwards. */
  callGiving<Name extends keyof Api>(
    buffers: ArrayBuffer[],
    method: Name,
    ...args: ArgumentsOf<Api, Name>
  ): ResultOf<Api, Name> {
    this.worker ??= this.start();
    const id = this.calls++;
    this.worker.postMessage({ id, method, args }, buffers);
    this.worker.ref();
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  async stop(): Promise<void> {
    // A reply that came meanwhile would let the process end before the thread has.
    await this.worker?.removeAllListeners('message').terminate();
  }

  private start(): Worker {
    const { workerData, resourceLimits, onEvent, onCrash } = this.options;
    const url = new URL(`../../dist/${this.entry}`, import.meta.url);
    const worker = new Worker(url, { workerData, resourceLimits, execArgv: [] });
    let failure = new Error(`${this.entry} was stopped`);
    worker.on('error', (error) => {
      failure = error;
      onCrash?.(error);
    });
    worker.on('exit', () => {
      [this.worker, this.isReady] = [undefined, false];
      for (const { reject } of this.waiting.values()) reject(failure);
      this.waiting.clear();
    });
    return worker.on('message', (message: Reply | { event: Event }) =>
      'event' in message ? onEvent?.(message.event) : this.settle(message),
    );
  }

  private settle(reply: Reply): void {
    const caller = this.waiting.get(reply.id);
    this.waiting.delete(reply.id);
    this.isReady = true;
    if (this.waiting.size === 0) this.worker?.unref();
    if ('result' in reply) caller?.resolve(reply.result as never);
    else caller?.reject(Object.assign(reply.error.name === 'InputError' ? new InputError() : new Error(), reply.error));
  }
}

/** Cloning an error would drop fields such as `code`. */
function fieldsOf(error: Error): object {
  const plain = Object.entries(error).filter(([, value]) => Object(value) !== value);
  return { name: error.name, message: error.message, stack: error.stack, ...Object.fromEntries(plain) };
}

/** The thread's side. `buffersOf` names the buffers of a result that are to be moved and not copied. */
export function answerCalls<Api>(api: Api, buffersOf: (result: never) => ArrayBuffer[] = () => []): void {
  parentPort?.on('message', async ({ id, method, args }) => {
    try {
      const result = await (api as Record<string, (...args: unknown[]) => never>)[method](...args);
      parentPort?.postMessage({ id, result }, buffersOf(result));
    } catch (error) {
      parentPort?.postMessage({ id, error: fieldsOf(error as Error) });
    }
  });
}

export function announce<Event>(event: Event): void {
  parentPort?.postMessage({ event });
}
