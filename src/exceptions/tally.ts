/**
 * Counts traces by fingerprint and error lines by template. Past a limit, counts go to `(others)` and are never
 * dropped.
 */
import { ownCopy } from '../common/own-copy.js';
import { MINUTE_MS } from '../common/time-units.js';
import { createMiner, mineTemplate, templateGroup, templateText } from '../templates/miner.js';
import { patternOf, patternText } from '../templates/pattern.js';
import { type Origin, TraceAssembler } from './assembler.js';
import { type FoundTrace, findTraces, linesOf } from './find.js';
import { blamedFrame, digest, fingerprintOf, maskedMessage } from './fingerprint.js';
import { type ExceptionTables, type InstanceTraffic, UNKNOWN, type UniqueException } from './tables.js';
import type { Device, Trace } from './trace.js';

/** Rewrites a trace's text with real names in place of minified ones and addresses. Null if it knows none. */
export type Resolver = (trace: Trace, text: string, version: string) => string | null;

interface Group {
  exception: UniqueException;
  /** By instance, then by minute. */
  counts: Map<number, Map<number | null, number>>;
}

const MAX_EXCEPTIONS = 5000;
const MAX_INSTANCES = 10_000;
const MAX_COUNTS = 500_000;
const MAX_DEVICES = 20;
const MAX_ALIASES = 20;
const LONGEST_SAMPLE = 32_000;
const LONGEST_LINE_SAMPLE = 1000;
const LONGEST_NAME = 200;
/** Takes whatever comes after a limit is reached, so that totals stay right. */
const OTHERS = '(others)';

const kept = (text: string, most = LONGEST_NAME): string => ownCopy(text.slice(0, most));
const masked = (message: string): string => patternText(patternOf(message));

function templateFingerprint(template: string): string {
  const words = template.replace(/<\*>|[^\p{L}\p{N}]+/gu, ' ').replace(/ +/g, ' ');
  return digest(`log\n${words.trim()}`);
}

function newGroup(
  fields: Pick<UniqueException, 'fingerprint' | 'language' | 'type' | 'message' | 'frame' | 'sample'>,
): Group {
  return { exception: { ...fields, aliases: [], count: 0, firstSeen: null, lastSeen: null }, counts: new Map() };
}

function widen(exception: UniqueException, time: number | null): void {
  if (time === null || Number.isNaN(time)) return;
  if (exception.firstSeen === null || time < exception.firstSeen) exception.firstSeen = time;
  if (exception.lastSeen === null || time > exception.lastSeen) exception.lastSeen = time;
}

function countDevice(exception: UniqueException, device: Device): void {
  exception.devices ??= [];
  const fields = Object.entries(device).filter(([, value]) => value !== undefined);
  const known = exception.devices.find((each) => fields.every(([name, value]) => each[name as keyof Device] === value));
  if (known) known.count++;
  else if (exception.devices.length < MAX_DEVICES) {
    exception.devices.push({ ...Object.fromEntries(fields.map(([name, value]) => [name, ownCopy(value)])), count: 1 });
  }
}

function innerMap<Value>(outer: Map<string, Map<string, Value>>, key: string): Map<string, Value> {
  const inner = outer.get(key) ?? new Map<string, Value>();
  outer.set(ownCopy(key), inner);
  return inner;
}

/** Reduces log events to the three tables, in bounded memory. */
export class Tally {
  private readonly instances: InstanceTraffic[] = [];
  /** By service, version and host. */
  private readonly instanceIds = new Map<string, Map<string, Map<string, number>>>();
  private readonly traces = new Map<string, Group>();
  private readonly errorLines = new Map<number, Group>();
  private readonly miner = createMiner();
  private readonly assembler = new TraceAssembler({
    trace: (found, origin) => this.countTrace(found, origin),
    errorLine: (line, origin) => this.countErrorLine(line, origin),
  });
  private cells = 0;

  constructor(private readonly resolve?: Resolver) {}

  instanceOf(service: string, host: string, version: string): number {
    const known = this.instanceIds.get(service)?.get(version)?.get(host);
    if (known !== undefined) return known;
    if (this.instances.length >= MAX_INSTANCES && host !== OTHERS) {
      const hasRoom = this.instances.length < 2 * MAX_INSTANCES;
      return this.instanceOf(hasRoom ? service : OTHERS, OTHERS, hasRoom ? version : UNKNOWN);
    }
    innerMap(innerMap(this.instanceIds, service), version).set(ownCopy(host), this.instances.length);
    return (
      this.instances.push({ service: kept(service), host: kept(host), version: kept(version), spans: 0, lines: 0 }) - 1
    );
  }

  add(instance: number, time: number, message: string, isError: boolean): void {
    this.assembler.add(message, { instance, time, isError });
  }

  addTraffic(instance: number, kind: 'spans' | 'lines'): void {
    this.instances[instance][kind]++;
  }

  /** Marks the end of a file, so that no trace is taken to go on in the next. */
  endOfInput(): void {
    this.assembler.finish();
  }

  finish(): ExceptionTables {
    this.endOfInput();
    const groups = [...this.traces.values(), ...this.mergedErrorLines()].sort(
      (a, b) => b.exception.count - a.exception.count,
    );
    for (const { exception } of groups) exception.devices?.sort((a, b) => b.count - a.count);
    const counts = groups.flatMap((group, exception) =>
      [...group.counts].flatMap(([instance, minutes]) =>
        [...minutes].map(([minute, count]) => ({ exception, instance, minute, count })),
      ),
    );
    return { exceptions: groups.map(({ exception }) => exception), instances: this.instances, counts };
  }

  private countTrace(raw: FoundTrace, origin: Origin): void {
    const version = raw.trace.device?.version ?? this.instances[origin.instance].version;
    const resolved = this.resolve?.(raw.trace, raw.text(), version);
    const { trace, text } = (resolved && findTraces(linesOf(resolved))[0]) || raw;
    let fingerprint = fingerprintOf(trace);
    if (this.traces.size >= MAX_EXCEPTIONS && !this.traces.has(fingerprint)) fingerprint = digest(OTHERS);
    let group = this.traces.get(fingerprint);
    if (!group) {
      const [thrown] = trace.chain;
      const frame = blamedFrame(trace);
      const names =
        this.traces.size >= MAX_EXCEPTIONS
          ? { type: OTHERS, message: `past the first ${MAX_EXCEPTIONS} distinct exceptions`, frame: '' }
          : { type: kept(thrown.type), message: kept(maskedMessage(thrown)), frame: kept(frame?.identity ?? '') };
      group = newGroup({ fingerprint, language: trace.language, ...names, sample: kept(text(), LONGEST_SAMPLE) });
      this.traces.set(fingerprint, group);
    }
    if (raw.trace.device) countDevice(group.exception, raw.trace.device);
    this.count(group, origin);
  }

  private countErrorLine(line: string, origin: Origin): void {
    const template = mineTemplate(this.miner, line);
    let group = this.errorLines.get(template);
    if (!group) {
      const sample = kept(line, LONGEST_LINE_SAMPLE);
      group = newGroup({ fingerprint: '', language: 'log', type: 'error line', message: '', frame: '', sample });
      this.errorLines.set(template, group);
    }
    this.count(group, origin);
  }

  private count(group: Group, { instance, time }: Origin): void {
    group.exception.count++;
    widen(group.exception, time);
    const minute = Number.isNaN(time) ? null : Math.floor(time / MINUTE_MS);
    if (this.cells < MAX_COUNTS || group.counts.get(instance)?.has(minute)) this.addCount(group, instance, minute, 1);
    else {
      const { service, version } = this.instances[instance];
      const hasRoom = this.cells < 2 * MAX_COUNTS;
      const others = this.instanceOf(hasRoom ? service : OTHERS, OTHERS, hasRoom ? version : UNKNOWN);
      this.addCount(group, others, hasRoom ? minute : null, 1);
    }
  }

  private addCount({ counts }: Group, instance: number, minute: number | null, count: number): void {
    const minutes = counts.get(instance) ?? new Map<number | null, number>();
    if (minutes.size === 0) counts.set(instance, minutes);
    const before = minutes.get(minute) ?? 0;
    if (before === 0) this.cells++;
    minutes.set(minute, before + count);
  }

  /** Templates merge as lines stream, so their groups are only known at the end. */
  private mergedErrorLines(): Group[] {
    const merged = new Map<string, Group>();
    for (const [template, group] of this.errorLines) {
      const message = templateText(this.miner, templateGroup(this.miner, template));
      const fingerprint = templateFingerprint(message);
      const into = merged.get(fingerprint) ?? newGroup({ ...group.exception, fingerprint, message });
      merged.set(fingerprint, into);
      const { exception } = into;
      const alias = templateFingerprint(masked(group.exception.sample));
      if (alias !== fingerprint && exception.aliases.length < MAX_ALIASES) exception.aliases.push(alias);
      exception.count += group.exception.count;
      widen(exception, group.exception.firstSeen);
      widen(exception, group.exception.lastSeen);
      for (const [instance, minutes] of group.counts) {
        for (const [minute, count] of minutes) this.addCount(into, instance, minute, count);
      }
    }
    return [...merged.values()];
  }
}
