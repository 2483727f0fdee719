/** Who has sent what lately, and what a good verdict still lacks, for someone who is connecting their stack. */
import { LRUCache } from 'lru-cache';
import { compareText } from '../common/compare-text.js';
import { HOUR_MS } from '../common/time-units.js';
import type { TableName } from '../engine/tables.js';

/** The services that a payload told of, by table. */
export type Heard = Partial<Record<TableName | 'alerts', string[]>>;

export interface SenderReport {
  name: string;
  signals: (keyof Heard)[];
  services: string[];
  agoMs: number;
}

export interface Coverage {
  senders: SenderReport[];
  /** For each signal, the services that send something, but not that. */
  lacking: Record<(typeof NEEDED)[number], string[]>;
}

const NEEDED = ['spans', 'metrics', 'logs'] as const;
const REMEMBER_MS = HOUR_MS;
const MAX_SENDERS = 100;
const MAX_SERVICES = 2000;

interface Sender {
  at: number;
  /** When each signal last came, and in it each service. */
  signals: Map<keyof Heard, { at: number; services: Map<string, number> }>;
}

export class Senders {
  private readonly senders = new LRUCache<string, Sender>({ max: MAX_SENDERS });

  hear(name: string, heard: Heard, at = performance.now()): void {
    const signals: Sender['signals'] = this.senders.get(name)?.signals ?? new Map();
    this.senders.set(name, { at, signals });
    for (const [signal, names] of Object.entries(heard) as [keyof Heard, string[]][]) {
      const services = signals.get(signal)?.services ?? new Map<string, number>();
      signals.set(signal, { at, services });
      for (const service of names) if (services.size < MAX_SERVICES || services.has(service)) services.set(service, at);
    }
  }

  /** Of the last hour. Deploys are rare, so they count for as long as their sender is known. */
  coverage(now = performance.now()): Coverage {
    const senders: SenderReport[] = [];
    const having = { spans: new Set<string>(), metrics: new Set<string>(), logs: new Set<string>() };
    for (const [name, { at, signals }] of this.senders) {
      for (const [signal, { at: last, services }] of signals) {
        if (signal === 'deployments' || signal === 'alerts') continue;
        if (now - last > REMEMBER_MS) signals.delete(signal);
        for (const [service, heardAt] of services) {
          if (now - heardAt > REMEMBER_MS) services.delete(service);
          else having[signal].add(service);
        }
      }
      const services = new Set([...signals.values()].flatMap((signal) => [...signal.services.keys()]));
      senders.push({ name, signals: [...signals.keys()].sort(), services: [...services].sort(), agoMs: now - at });
    }
    const all = [...new Set(NEEDED.flatMap((signal) => [...having[signal]]))].sort();
    const [spans, metrics, logs] = NEEDED.map((signal) => all.filter((service) => !having[signal].has(service)));
    return { senders: senders.sort((a, b) => compareText(a.name, b.name)), lacking: { spans, metrics, logs } };
  }
}
