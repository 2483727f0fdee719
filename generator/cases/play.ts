/** Plays a world's requests through its shop. What comes out is the truth, of which each signal shows a part. */
import { Wander } from '../random.js';
import { MINUTE, SECOND } from '../scenario.js';
import { badAnswer, EVERYDAY, refusal, TIMEOUT } from './exceptions.js';
import type { Part, Step } from './shop.js';
import { type Effect, type Exception, type Instance, isUp, type User, type Visit, type World } from './world.js';

const REGIONS = ['eu-west', 'us-east', 'us-west', 'ap-south'];
const CUSTOMERS = ['acme', 'globex', 'initech', 'umbrella', 'hooli', 'wonka'];
const TIMEOUT_MS = 10 * SECOND;
const CACHE_MISSES = 0.3;

/** One side's view of a call. It has no status if no answer came. */
export interface Outcome {
  time: number;
  ms: number;
  status?: number;
  exception?: Exception;
}

export interface Call extends Visit {
  /** The record asked for, which stands for `:id` in routes and statements. */
  id: number;
  effect: Effect;
  client: Outcome;
  /** Absent if the call never reached a service. */
  server?: Outcome;
  attempt: number;
  children: Call[];
  /** For a message: the call that consumed it, perhaps after the world's end. */
  consumed?: Call;
}

export function hasFailed({ status, exception }: Outcome): boolean {
  return exception !== undefined || (status ?? 0) >= 500;
}

export function* walk(calls: Call[]): Generator<Call> {
  for (const call of calls) {
    yield call;
    if (call.children.length > 0) yield* walk(call.children);
  }
}

class Player {
  /** Each part's speed drifts a little, as on shared machines. */
  private readonly drifts = new Map<Part, { wander: Wander; time: number; factor: number }>();

  constructor(private readonly world: World) {}

  private drift(part: Part, time: number): number {
    const drift = this.drifts.get(part) ?? {
      wander: new Wander(this.world.random, 0.05, MINUTE),
      time: -Infinity,
      factor: 1,
    };
    this.drifts.set(part, drift);
    if (time - drift.time > 5 * SECOND) Object.assign(drift, { factor: drift.wander.advance(time - drift.time), time });
    return drift.factor;
  }

  private effectOn(visit: Visit): Effect {
    const { random, effects } = this.world;
    const effect: Effect = {};
    if (visit.operation.verb === 'GET' && visit.operation.target === '/products/:id' && random.chance(0.02))
      effect.status = 404;
    if (visit.part.kind === 'outside' && random.chance(0.04)) effect.status = 402;
    if (visit.part.kind === 'service' && random.chance(0.001))
      Object.assign(effect, { status: 500, exception: EVERYDAY });
    for (const each of effects) Object.assign(effect, each(visit));
    return effect;
  }

  call({ operation, timeoutMs = TIMEOUT_MS }: Step, time: number, user: User, caller?: Instance, attempt = 0): Call {
    const { random, instances } = this.world;
    const { part } = operation;
    const instance = random.pick(instances.filter((each) => each.service === part && isUp(each, time)));
    const visit: Visit = { time, operation, part, instance, caller, user };
    const effect = this.effectOn(visit);
    const client: Outcome = { time, ms: 0 };
    const id = random.integer(1, 900);
    const call: Call = { time, operation, part, instance, caller, user, id, effect, client, attempt, children: [] };
    const wayMs = (0.4 + (effect.networkMs ?? 0) / 2) * random.factor(0.2);
    if (effect.refused || (part.kind === 'service' && !instance)) {
      Object.assign(client, { ms: 2 * wayMs + (effect.addedMs ?? 0), exception: refusal(part) });
      return call;
    }
    const answer = this.serve(call, time + wayMs + (effect.poolWaitMs ?? 0));
    if (instance) call.server = answer;
    const ms = answer.time + answer.ms + wayMs - time;
    if (ms > timeoutMs) Object.assign(client, { ms: timeoutMs + random.between(0, 3), exception: TIMEOUT });
    else Object.assign(client, { ms, status: answer.status, exception: operation.statement && answer.exception });
    return call;
  }

  private serve(call: Call, time: number): Outcome {
    const { random } = this.world;
    const { operation, effect, part } = call;
    const stall = random.chance(0.01) ? random.scale(2, 8) : 1;
    const usualMs = operation.ownMs * random.factor(0.3) * stall * this.drift(part, time);
    const ownMs = usualMs * (effect.slowdown ?? 1) + (effect.addedMs ?? 0);
    if (effect.status || effect.exception) {
      return { time, ms: ownMs, status: effect.status, exception: effect.exception };
    }
    let now = time + ownMs * 0.6;
    let missed = false;
    const extra = (effect.extraSteps ?? []).map((each): Step => ({ operation: each }));
    for (const step of [...operation.steps, ...extra]) {
      if ((step.onMiss && !missed) || !random.chance(step.chance ?? 1)) continue;
      let last: Outcome;
      let attempt = 0;
      do {
        const child = this.call(step, now, call.user, call.instance, attempt);
        call.children.push(child);
        last = child.client;
        now += last.ms + 0.05;
      } while (hasFailed(last) && attempt++ < (step.retries ?? 0));
      missed = hasFailed(last) || random.chance(CACHE_MISSES);
      if (step.optional) continue;
      const ms = now - time + 0.3;
      if (hasFailed(last)) return { time, ms, status: 500, exception: last.exception ?? badAnswer(last.status ?? 500) };
      if ((last.status ?? 0) >= 400) return { time, ms, status: last.status };
    }
    return { time, ms: now - time + ownMs * 0.4, status: 200 };
  }
}

/** The calls that start a trace: users' requests, then the consumer's work on each message, one at a time. */
export function play(world: World): Call[] {
  const { random, shop, durationMs } = world;
  const player = new Player(world);
  const crowd = new Wander(random, 0.08, 2 * MINUTE);
  const roots: Call[] = [];
  for (let time = 0, gap = 0; time < durationMs; time += gap) {
    let draw = random.unit();
    const page = shop.pages.find(({ share }) => {
      draw -= share;
      return draw <= 0;
    });
    const user = { region: random.pick(REGIONS), customer: random.pick(CUSTOMERS) };
    roots.push(player.call(page ?? shop.pages[0], time, user));
    gap = random.exponential(SECOND / (world.requestsPerSecond * world.traffic(time) * crowd.advance(gap)));
  }
  const messages = [...walk(roots)].filter(({ part }) => part.kind === 'queue').sort((a, b) => a.time - b.time);
  let free = 0;
  for (const message of messages) {
    const time = Math.max(free, message.time + message.client.ms);
    const work = player.call({ operation: shop.consume }, time, message.user);
    if (!work.server || time > durationMs) break;
    message.consumed = work;
    roots.push(work);
    free = time + work.server.ms;
  }
  return roots;
}
