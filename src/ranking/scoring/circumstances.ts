/** The classic score's questions about where a service stands among the others. Each answer is from 0 to 1. */

import { clamp } from '../../common/clamp.js';
import { formatDuration, formatList, formatValue } from '../../common/format.js';
import { type Series, totalsBetween } from '../../engine/series/series.js';
import type { DeploymentEvent, Service } from '../../engine/state.js';
import { leftIntervalJoin } from '../../engine/time/interval-join.js';
import { tumble } from '../../engine/time/windows.js';
import { relatedAmong } from '../finding.js';
import type { Fact } from '../result.js';
import type { Scene } from '../scene.js';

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

const MAX_NAMED = 4;
const NOTHING: Answer = { value: 0, fact: null };
/** A deployment is suspected of what goes wrong for this long after it, less and less as time passes. */
const DEPLOY_HORIZON_MS = 30 * 60_000;
/** A rollout is often recorded a moment after its first instance starts. */
const DEPLOY_SLACK_MS = 5000;

/** The deployments of a service that its trouble followed, oldest first. */
export function deploymentsBefore(
  { deployments }: Scene,
  service: Service,
  trouble: Trouble | undefined,
): DeploymentEvent[] {
  const own = deployments.get(service.id);
  if (!own || !trouble) return [];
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

function clearlyBefore(a: Trouble, b: Trouble): boolean {
  return a.since < b.since - b.vagueness;
}

export class Circumstances {
  private readonly addedMs = new Map<number, { before: number; after: number }>();
  private readonly totalAddedMs: number;
  /** By name. */
  private readonly sufferers: (Trouble & Pick<Service, 'id' | 'name'>)[] = [];

  /** `troubled` holds the services that went wrong, by id. */
  constructor(
    private readonly scene: Scene,
    private readonly troubled: Map<number, Trouble>,
    private readonly onset: number,
  ) {
    for (const { id, name } of scene.graph.services) {
      const trouble = troubled.get(id);
      if (trouble) this.sufferers.push({ id, name, since: trouble.since, vagueness: trouble.vagueness });
    }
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
    const others = this.troubled.size - 1;
    const { count: later, related } = relatedAmong(this.sufferers, (other) => clearlyBefore(own, other));
    const { count: earlier } = relatedAmong(this.sufferers, (other) => clearlyBefore(other, own));
    const value = others === 0 ? 1 : 0.5 + (later - earlier) / (2 * others);
    const text =
      later > 0
        ? `went wrong before ${formatList(related, MAX_NAMED, later)}`
        : earlier > 0
          ? 'was not the last to go wrong'
          : 'went wrong no later than any other service';
    return this.answer(service, value, { measure: 'services that went wrong later', value: later, text, related });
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
    const { marks, size } = this.scene.graph.above(service.id);
    const { count, related } = relatedAmong(this.sufferers, ({ id }) => marks[id] === 1);
    const text = `is needed by ${size}, of which ${formatList(related, MAX_NAMED, count)} went wrong`;
    return this.answer(service, count / Math.max(1, size), {
      measure: 'dependants that suffered',
      value: count,
      text,
      related,
    });
  }

  topology(service: Service): Answer {
    const others = this.troubled.size - (this.troubled.has(service.id) ? 1 : 0);
    const { marks } = this.scene.graph.above(service.id);
    const { count, related } = relatedAmong(this.sufferers, ({ id }) => marks[id] === 1);
    const text = `lies under ${count} of the ${others} other services that went wrong`;
    return this.answer(service, count / Math.max(1, others), {
      measure: 'troubled services that lead to it',
      value: count,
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
      until: deployment.time,
      value: delay,
      unit: 'ms',
      text: `deployed ${deployment.version}, ${delay < 1000 ? 'as' : `${formatDuration(delay)} before`} it went wrong`,
    });
  }

  /** The share of its troubled callers that went wrong before it did. */
  callersFirst(service: Service): Answer {
    const own = this.troubled.get(service.id);
    if (!own) return NOTHING;
    const callers = new Set(this.scene.graph.callers[service.id].filter((id) => this.troubled.has(id)));
    const { count, related } = relatedAmong(
      this.sufferers,
      (other) => clearlyBefore(other, own) && callers.has(other.id),
    );
    const text = `went wrong after ${formatList(related, MAX_NAMED, count)}, which call it`;
    return this.answer(service, count / Math.max(1, callers.size), {
      measure: 'callers that went wrong first',
      value: count,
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
      fact: {
        signal,
        time,
        until: null,
        usual: null,
        unit: '',
        related: [],
        ...fact,
        text: `${service.name} ${fact.text}`,
      },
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
}
