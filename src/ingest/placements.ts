/**
 * The environments and namespaces that each service was seen in. Whether `cart` must be stored as `cart (staging)`
 * depends on all the other rows, so it is settled once they are in.
 */
import { groupBy } from '../common/group-by.js';
import { InputError } from '../common/input-error.js';
import { ownCopy } from '../common/own-copy.js';
import type { Block } from '../engine/columns/block.js';
import { type PlacedService, resourceOf, serviceNames } from '../engine/resource.js';
import type { TableName } from '../engine/tables.js';
import { placementIn } from './attributes.js';

const MAX_PLACEMENTS = 100_000;

interface Placement extends PlacedService {
  /** The service as its rows wrote it. `name` starts as that, and ends as the one to store. */
  written: string;
  serviceNamespace: string | undefined;
  kubernetesNamespace: string | undefined;
  hasSpans: boolean;
  /** The start of its rows' attributes, and what to store in its place. */
  text: string;
  completed?: string;
}

export class Placements {
  private readonly byService = new Map<string, Map<string, Placement>>();
  private readonly all: Placement[] = [];
  private last: { attributes: string | null | undefined; placement: Placement } | undefined;
  private changesRows = false;

  note(table: TableName, service: string, attributes: string | null | undefined): void {
    this.placementOf(service, attributes).hasSpans ||= table === 'spans';
  }

  /** Settles every name, once other spellings are merged by `renames`. Gives the names to store. */
  settle(renames: ReadonlyMap<string, string>): string[] {
    for (const placement of this.all) placement.name = renames.get(placement.written) ?? placement.written;
    for (const ofService of groupBy(this.all, ({ name }) => name).values()) {
      assumeProduction(ofService);
      completeNamespaces(ofService);
    }
    for (const [index, name] of serviceNames(this.all).entries()) this.all[index].name = name;
    this.changesRows = this.all.some(({ name, written, completed }) => name !== written || completed);
    return this.all.map(({ name }) => name);
  }

  /** Gives a block's rows the names that were settled. */
  revise({ columns }: Block): void {
    if (!this.changesRows) return;
    const attributes = columns.attributes as (string | null)[] | undefined;
    columns.service = (columns.service as string[]).map((service, row) => {
      const { name, text, completed } = this.placementOf(service, attributes?.[row]);
      if (attributes && completed) attributes[row] = completed + attributes[row]?.slice(text.length);
      return name;
    });
  }

  private placementOf(service: string, attributes: string | null | undefined): Placement {
    const { last } = this;
    if (last?.placement.written === service && last.attributes === attributes) return last.placement;
    const text = attributes ? placementIn(attributes) : '';
    const placement = this.byService.get(service)?.get(text) ?? this.add(service, ownCopy(text));
    this.last = { attributes, placement };
    return placement;
  }

  private add(service: string, text: string): Placement {
    if (this.all.length === MAX_PLACEMENTS)
      throw new InputError('its services are in more than 100,000 environments and namespaces');
    const keys: Record<string, string> = JSON.parse(`${text || '{'}}`);
    const { environment, namespace } = resourceOf(keys);
    const placement: Placement = {
      written: service,
      name: service,
      environment,
      namespace,
      serviceNamespace: keys['service.namespace'],
      kubernetesNamespace: keys['k8s.namespace.name'],
      hasSpans: false,
      text,
    };
    this.byService.set(service, (this.byService.get(service) ?? new Map()).set(text, placement));
    this.all.push(placement);
    return placement;
  }
}

/** A tracer gives all of its spans an environment or none, so those without one are from another: production. */
function assumeProduction(ofService: readonly Placement[]): void {
  const traced = ofService.filter(({ hasSpans }) => hasSpans);
  if (traced.some(({ environment }) => environment !== null))
    for (const placement of traced) placement.environment ??= 'production';
}

/**
 * Traces may give only `service.namespace` and scraped metrics only Kubernetes's, and the two often differ. Where
 * that can only be one service, the rows get the namespace that they lack, so that nobody takes them for two.
 */
function completeNamespaces(ofService: readonly Placement[]): void {
  const inKubernetes = ofService.filter(({ kubernetesNamespace }) => kubernetesNamespace !== undefined);
  const others = ofService.filter(({ namespace, kubernetesNamespace }) => namespace && !kubernetesNamespace);
  if (new Set(others.map(({ namespace }) => namespace)).size !== 1) return;
  const { serviceNamespace } = others[0];
  const candidates = inKubernetes.filter((other) => (other.serviceNamespace ?? serviceNamespace) === serviceNamespace);
  const [namespace, ...more] = new Set(candidates.map((other) => other.namespace));
  if (!namespace || more.length > 0 || namespace === serviceNamespace) return;
  for (const placement of others) {
    placement.namespace = namespace;
    placement.completed = `${placement.text},"k8s.namespace.name":${JSON.stringify(namespace)}`;
  }
}
