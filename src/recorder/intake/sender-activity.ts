/** Who has been heard from, for `status` and the watch. */
import { HOUR_MS } from '../../common/time-units.js';
import { admit, createPartition, isIdle, type Partition } from '../../engine/time/watermarks.js';
import { BASE_WINDOW_MS } from '../../engine/time/windows.js';

export interface Quiet {
  service: string;
  /** When it last sent anything. */
  since: number;
}

const REMEMBER_MS = 6 * HOUR_MS;
/** An SDK sends its signals together, as requests of their own. */
const ONE_DELIVERY_MS = 1000;
const MAX_SERVICES = 10_000;

/** The services that are sending, and those that have stopped, by the engine's own rule for an idle partition. */
export class SenderActivity {
  private readonly services = new Map<string, Partition & { first: number }>();

  get size(): number {
    return this.services.size;
  }

  hear(service: string, at: number): void {
    const heard = this.services.get(service) ?? { ...createPartition('metrics'), first: at };
    if (this.services.size < MAX_SERVICES) this.services.set(service, heard);
    admit(heard, at, at, BASE_WINDOW_MS);
  }

  /** One that was heard only once has no habit to depart from. */
  quiet(now: number): Quiet[] {
    return [...this.services]
      .filter(([, heard]) => heard.lastArrival - heard.first > ONE_DELIVERY_MS && isIdle(heard, now))
      .map(([service, { lastArrival }]) => ({ service, since: lastArrival }));
  }

  age(now: number): void {
    for (const [service, { lastArrival }] of this.services)
      if (now - lastArrival > REMEMBER_MS) this.services.delete(service);
  }
}
