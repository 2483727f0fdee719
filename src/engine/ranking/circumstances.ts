/** The classic score's questions about where a service stands among the others. Each answer is from 0 to 1. */
import { formatDuration, formatList, formatValue } from '../format.js';
import { leftIntervalJoin } from '../interval-join.js';
import { clamp } from '../robust.js';
import { type Series, totalsBetween } from '../series.js';
import type { Fact } from '../snapshot.js';
import type { Service } from '../state.js';
import { tumble } from '../windows.js';
import type { Scene } from './finding.js';

/** When a service went wrong, and how much earlier it may really have been. */
export interface Trouble {
  since: number;
  vagueness: number;
}

export interface Answer {
  value: number;
  fact: Omit<Fact, 'part'> | null;
}

export const CIRCUMSTANCES = [
  'precedence',
  'failed_traces',
  'critical_path',
  'downstream',
  'topology',
  'deploy',
] as const;

const NOTHING: Answer = { value: 0, fact: null };
/** A deployment is suspected of what goes wrong for this long after it, less and less as time passes. */
const DEPLOY_HORIZON_MS = 30 * 60_000;
/** A rollout is often recorded a moment after its first instance starts. */
const DEPLOY_SLACK_MS = 5000;

/** The deployments of a service that its trouble followed, oldest first. */
export function deploymentsBefore(
  { state }: Scene,
  service: Service,
  trouble: Trouble | undefined,
): Scene['state']['deployments'] {
  const own = state.deployments.filter((deployment) => deployment.service === service.name);
  if (own.length === 0 || !trouble) return [];
  const joined: typeof own = [];
  leftIntervalJoin(
    own.map(({ time }) => time),
    [trouble.since],
    { from: -DEPLOY_SLACK_MS, to: DEPLOY_HORIZON_MS },
    (left, right) => {
      if (right >= 0) joined.push(own[left]);
    },
  );
  return joined.sort((a, b) => a.time - b.time);
}

export function clearlyBefore(a: Trouble, b: Trouble): boolean {
  return a.since < b.since - b.vagueness;
}

export class Circumstances {
  private readonly addedMs = new Map<number, { before: number; after: number }>();
  private readonly totalAddedMs: number;

  /** `troubled` holds the services that went wrong, by id. */
  constructor(
    private readonly scene: Scene,
    private readonly troubled: Map<number, Trouble>,
    private readonly onset: number,
  ) {
    const requests = this.split(scene.state.requests);
    let total = 0;
    for (const { id, criticalPath } of requests.before.count > 0 && requests.after.count > 0
      ? scene.graph.services
      : []) {
      const own = this.split(criticalPath);
      const perRequest = {
        before: own.before.sum / requests.before.count,
        after: own.after.sum / requests.after.count,
      };
      this.addedMs.set(id, perRequest);
      total += Math.max(0, perRequest.after - perRequest.before);
    }
    this.totalAddedMs = total;
  }

  precedence(service: Service): Answer {
    const own = this.troubled.get(service.id);
    if (!own) return NOTHING;
    const others = [...this.troubled].filter(([id]) => id !== service.id);
    const later = others.filter(([, other]) => clearlyBefore(own, other));
    const earlier = others.filter(([, other]) => clearlyBefore(other, own));
    const value = others.length === 0 ? 1 : 0.5 + (later.length - earlier.length) / (2 * others.length);
    const related = this.names(later.map(([id]) => id));
    const text =
      later.length > 0
        ? `went wrong before ${formatList(related)}`
        : earlier.length > 0
          ? 'was not the last to go wrong'
          : 'went wrong no later than any other service';
    return this.answer(service, value, {
      measure: 'services that went wrong later',
      value: later.length,
      text,
      related,
    });
  }

  failed_traces(service: Service): Answer {
    const all = this.split(this.scene.state.requests).after.sum;
    const share = all > 0 ? Math.min(1, this.split(service.failedRequests).after.count / all) : 0;
    const text = `was on the path of ${formatValue(share, 'share')} of the ${all} failed requests`;
    const traceId = service.failedRequests.lastTrace;
    return this.answer(service, share, {
      measure: 'share of failed requests',
      value: share,
      unit: 'share',
      text,
      ...(traceId ? { traceId } : {}),
    });
  }

  critical_path(service: Service): Answer {
    const own = this.addedMs.get(service.id);
    if (!own || own.after <= own.before) return NOTHING;
    const share = (own.after - own.before) / this.totalAddedMs;
    const text = `took ${formatDuration(own.after)} of the average request's critical path, usually ${formatDuration(own.before)}`;
    const { peakTrace, peakTime } = service.criticalPath;
    return this.answer(service, share, {
      measure: 'time on the critical path',
      value: own.after,
      usual: own.before,
      unit: 'ms',
      text: `${text}: ${formatValue(share, 'share')} of the added time`,
      ...(peakTrace && peakTime >= this.onset ? { traceId: peakTrace } : {}),
    });
  }

  downstream(service: Service): Answer {
    if (this.troubled.size === 0) return NOTHING;
    const dependants = this.scene.graph.above(service.id);
    const related = this.troubledAmong(dependants);
    const text = `is needed by ${dependants.size}, of which ${formatList(related)} suffered`;
    return this.answer(service, related.length / Math.max(1, dependants.size), {
      measure: 'dependants that suffered',
      value: related.length,
      text,
      related,
    });
  }

  topology(service: Service): Answer {
    const others = this.troubled.size - (this.troubled.has(service.id) ? 1 : 0);
    const related = this.troubledAmong(this.scene.graph.above(service.id));
    const text = `lies under ${related.length} of the ${others} other services that went wrong`;
    return this.answer(service, related.length / Math.max(1, others), {
      measure: 'troubled services that lead to it',
      value: related.length,
      text,
      related,
    });
  }

  /** `slight` is the trouble of a service whose evidence is too slight to have made it count as troubled. */
  deploy(service: Service, slight?: Trouble): Answer {
    const trouble = this.troubled.get(service.id) ?? slight;
    const deployment = deploymentsBefore(this.scene, service, trouble).at(-1);
    if (!trouble || !deployment) return NOTHING;
    const delay = Math.max(0, trouble.since - deployment.time);
    return this.answer(service, clamp(1 - delay / DEPLOY_HORIZON_MS, 0, 1), {
      signal: 'deployments',
      measure: 'time from its deployment',
      time: deployment.time,
      value: delay,
      unit: 'ms',
      text: `deployed ${deployment.version}, ${delay < 1000 ? 'as' : `${formatDuration(delay)} before`} it went wrong`,
    });
  }

  /** The share of its troubled callers that went wrong before it did. */
  callersFirst(service: Service): Answer {
    const own = this.troubled.get(service.id);
    const callers = this.scene.graph.callers[service.id].filter((id) => this.troubled.has(id));
    const related = this.names(callers.filter((id) => own && clearlyBefore(this.troubled.get(id) as Trouble, own)));
    const text = `went wrong after ${formatList(related)}, which call it`;
    return this.answer(service, related.length / Math.max(1, callers.length), {
      measure: 'callers that went wrong first',
      value: related.length,
      text,
      related,
    });
  }

  private answer(
    service: Service,
    value: number,
    fact: Pick<Fact, 'measure' | 'value' | 'text'> & Partial<Fact>,
  ): Answer {
    if (!(value > 0)) return NOTHING;
    const time = this.troubled.get(service.id)?.since ?? this.onset;
    const signal =
      this.scene.state.events.spans > 0 ? 'spans' : this.scene.state.events.metrics > 0 ? 'metrics' : 'logs';
    return {
      value,
      fact: { signal, time, usual: null, unit: '', related: [], ...fact, text: `${service.name} ${fact.text}` },
    };
  }

  private split({ windows, baseline }: Series): Record<'before' | 'after', { count: number; sum: number }> {
    const { state } = this.scene;
    // One boundary for all series: the start of the window of requests that holds the onset.
    const from = tumble(this.onset, state.requests.width);
    const earlier = totalsBetween(windows, Number.NEGATIVE_INFINITY, from);
    const usual = totalsBetween(baseline, Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY);
    return {
      before: { count: earlier.count + usual.count, sum: earlier.sum + usual.sum },
      after: totalsBetween(windows, from, Number.POSITIVE_INFINITY),
    };
  }

  private troubledAmong(services: Set<number>): string[] {
    return this.names([...this.troubled.keys()].filter((id) => services.has(id)));
  }

  private names(ids: number[]): string[] {
    return ids.map((id) => this.scene.state.services[id].name).sort();
  }
}
