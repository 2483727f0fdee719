import { compareText } from './robust.js';
import type { Call } from './snapshot.js';
import type { Service, State } from './state.js';

/** Who calls whom, from spans, `baseline/` and the manifest. Services are their ids. */
export class CallGraph {
  /** Those with telemetry or with calls, by name. */
  readonly services: Service[];
  readonly calls: Call[] = [];
  readonly callees: number[][];
  readonly callers: number[][];
  private readonly reached = { callees: new Map<number, Set<number>>(), callers: new Map<number, Set<number>>() };

  constructor(state: State) {
    const { services } = state;
    this.callees = services.map(() => []);
    this.callers = services.map(() => []);
    const edges = new Map<number, Call>();
    const edge = (caller: number, callee: number): Call => {
      const key = caller * services.length + callee;
      let call = edges.get(key);
      if (!call) {
        call = { caller: services[caller].name, callee: services[callee].name, count: 0, errors: 0 };
        edges.set(key, call);
        this.calls.push(call);
        this.callees[caller].push(callee);
        this.callers[callee].push(caller);
      }
      return call;
    };
    for (const [caller, callee] of state.declaredCalls) if (caller !== callee) edge(caller, callee);
    for (const source of state.sources) {
      for (const [callee, { failures }] of source.links) {
        const call = edge(source.service, callee);
        call.count += failures.count;
        call.errors += failures.sum;
      }
    }
    this.calls.sort((a, b) => compareText(a.caller, b.caller) || compareText(a.callee, b.callee));
    this.services = services
      .filter(({ id, observed }) => observed || this.callers[id].length + this.callees[id].length > 0)
      .sort((a, b) => compareText(a.name, b.name));
  }

  /** Everything that the service depends on, however indirectly. */
  below(service: number): Set<number> {
    return this.reach(service, 'callees');
  }

  /** Everything that depends on the service. */
  above(service: number): Set<number> {
    return this.reach(service, 'callers');
  }

  private reach(service: number, direction: 'callees' | 'callers'): Set<number> {
    let found = this.reached[direction].get(service);
    if (!found) {
      found = new Set(this[direction][service]);
      for (const next of found) for (const further of this[direction][next]) found.add(further);
      found.delete(service);
      this.reached[direction].set(service, found);
    }
    return found;
  }
}
