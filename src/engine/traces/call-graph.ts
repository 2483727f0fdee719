/** Who calls whom: the paths along which slowness and failures are inherited. */
import { compareText } from '../../common/compare-text.js';
import type { Service, State } from '../state.js';

export interface Call {
  caller: string;
  callee: string;
  /** Both are 0 for a call known only from `incident.json` or from metrics. */
  count: number;
  errors: number;
}

/** The services that can be reached from one, itself left out. */
export interface Reach {
  /** By id, 1 for each. */
  marks: Uint8Array;
  size: number;
}

/** Who calls whom, from spans, access logs, the labels of metrics and the manifest. Services are their ids. */
export class CallGraph {
  /** Those with telemetry or with calls, by name. */
  readonly services: Service[];
  readonly calls: Call[] = [];
  readonly callees: number[][];
  readonly callers: number[][];
  /** A producer does not wait for its consumers, so it inherits nothing from them. */
  readonly consumers: number[][];
  readonly producers: number[][];
  /** Only the latest is kept: in a deep graph, all of them would take the square of its size. */
  private latest: (Reach & { service: number; edges: number[][] }) | undefined;

  constructor(state: State) {
    const { services } = state;
    this.callees = services.map(() => []);
    this.callers = services.map(() => []);
    this.consumers = services.map(() => []);
    this.producers = services.map(() => []);
    const edges = new Map<number, Call>();
    const edge = (caller: number, callee: number, isAsync = false): Call => {
      const key = caller * services.length + callee;
      let call = edges.get(key);
      if (!call) {
        call = { caller: services[caller].name, callee: services[callee].name, count: 0, errors: 0 };
        edges.set(key, call);
        this.calls.push(call);
        (isAsync ? this.consumers : this.callees)[caller].push(callee);
        (isAsync ? this.producers : this.callers)[callee].push(caller);
      }
      return call;
    };
    for (const instance of state.instances) {
      for (const [callee, link] of [...instance.links, ...instance.proxied]) {
        const call = edge(instance.service, callee, 'isAsync' in link && link.isAsync);
        call.count += link.failures.count;
        call.errors += link.failures.sum;
      }
    }
    for (const { id, declaredCallees } of services)
      for (const callee of declaredCallees) if (callee !== id) edge(id, callee);
    this.calls.sort((a, b) => compareText(a.caller, b.caller) || compareText(a.callee, b.callee));
    this.services = services
      .filter(
        ({ id, observed, kind }) =>
          observed || kind === 'host' || this.callers[id].length + this.callees[id].length > 0,
      )
      .sort((a, b) => compareText(a.name, b.name));
  }

  /** Everything that the service depends on, however indirectly. */
  below(service: number): Reach {
    return this.reach(service, this.callees);
  }

  /** Everything that depends on the service. */
  above(service: number): Reach {
    return this.reach(service, this.callers);
  }

  private reach(service: number, edges: number[][]): Reach {
    if (this.latest?.service === service && this.latest.edges === edges) return this.latest;
    const marks = new Uint8Array(edges.length);
    const found = [service];
    marks[service] = 1;
    for (const next of found) {
      for (const further of edges[next]) {
        if (marks[further] === 0) found.push(further);
        marks[further] = 1;
      }
    }
    marks[service] = 0;
    this.latest = { service, edges, marks, size: found.length - 1 };
    return this.latest;
  }
}
