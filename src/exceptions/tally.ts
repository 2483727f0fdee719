/**
 * Counts traces by fingerprint and error lines by template. Past a limit, counts go to `(others)` and are never
 * dropped.
 */
import { ownCopy } from '../common/own-copy.js';
import { MINUTE_MS } from '../common/time-units.js';
import { createMiner, mineTemplate, templateGroup, templateText } from '../templates/miner.js';
import { patternOf, patternText } from '../templates/pattern.js';
import { scan, scanned } from '../templates/scan.js';
import { type Origin, TraceAssembler } from './assembler.js';
import { type FoundTrace, findTraces, linesOf } from './find.js';
import { blamedFrame, digest, fingerprintOf, formerFingerprintOf, maskedMessage } from './fingerprint.js';
import { type Counted, Counter, eventHash, NOTHING, union } from './overlap.js';
import {
  type ExceptionTables,
  type Instance,
  type InstanceTraffic,
  OTHERS,
  type Title,
  type TrafficKind,
  UNKNOWN,
  type UniqueException,
} from './tables.js';
import type { Device, Trace } from './trace.js';

/** Rewrites a trace's text with real names in place of minified ones and addresses. Null if it knows none. */
export type Resolver = (trace: Trace, text: string, version: string) => string | null;

/** An instance while it is being counted. */
interface Counting extends Instance, Record<TrafficKind, Counter> {
  /** A hash of its names, and so the same in every tally. */
  id: number;
  /** The hash of its latest event, and the input that this was in. */
  previous: number;
  input: number;
}

interface Group<Cell = Counter> {
  exception: UniqueException;
  /** By instance, then by minute. */
  counts: Map<number, Map<number | null, Cell>>;
}

const MAX_EXCEPTIONS = 5000;
const MAX_INSTANCES = 10_000;
const MAX_COUNTS = 500_000;
const MAX_DEVICES = 20;
const MAX_ALIASES = 20;
const LONGEST_SAMPLE = 32_000;
const LONGEST_LINE_SAMPLE = 1000;
const LONGEST_NAME = 200;
const MAX_LINE_KINDS = 200_000;

const kept = (text: string, most = LONGEST_NAME): string => ownCopy(text.slice(0, most));
const masked = (message: string): string => patternText(patternOf(message));

function templateFingerprint(template: string): string {
  const words = template.replace(/<\*>|[^\p{L}\p{N}]+/gu, ' ').replace(/ +/g, ' ');
  return digest(`log\n${words.trim()}`);
}

function titleOfTrace(trace: Trace): Title {
  const [thrown] = trace.chain;
  return {
    type: kept(thrown.type),
    message: kept(maskedMessage(thrown)),
    frame: kept(blamedFrame(trace)?.identity ?? ''),
  };
}

/** The title of a stored sample that has none. */
export function titleOfSample(language: UniqueException['language'], sample: string): Title {
  const trace = language === 'log' ? undefined : findTraces(linesOf(sample))[0]?.trace;
  return trace ? titleOfTrace(trace) : { type: 'error line', message: masked(sample.split('\n', 1)[0]), frame: '' };
}

function newGroup<Cell = Counter>(
  fields: Pick<UniqueException, 'fingerprint' | 'language' | 'type' | 'message' | 'frame' | 'sample'>,
): Group<Cell> {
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

/** Adds a group's final counts to `into`. */
function totalled(
  { exception, counts }: Group,
  into: Group<Counted> = { exception, counts: new Map() },
): Group<Counted> {
  for (const [instance, cells] of counts) {
    const minutes = into.counts.get(instance) ?? new Map<number | null, Counted>();
    for (const [minute, cell] of cells) minutes.set(minute, union(minutes.get(minute) ?? NOTHING, cell.total()));
    into.counts.set(instance, minutes);
  }
  return into;
}

function trafficOf({ service, host, version, ...counters }: Counting): InstanceTraffic {
  const [spans, lines, repeats] = [counters.spans.total(), counters.lines.total(), counters.repeats.total()];
  const hashes = { spans: spans.hashes, lines: lines.hashes, repeats: repeats.hashes };
  return { service, host, version, spans: spans.count, lines: lines.count, repeats: repeats.count, hashes };
}

/** Reduces log events to the three tables, in bounded memory. */
export class Tally {
  private readonly instances: Counting[] = [];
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
  private input = 0;
  private readonly lineKinds: Set<number>;

  /**
   * A live stream is tallied a stretch at a time, and never twice. It passes `liveLineKinds`, the same set each time,
   * and its events are not hashed.
   */
  constructor(
    private readonly resolve?: Resolver,
    private readonly liveLineKinds?: Set<number>,
  ) {
    this.lineKinds = liveLineKinds ?? new Set();
  }

  instanceOf(service: string, host: string, version: string): number {
    const known = this.instanceIds.get(service)?.get(version)?.get(host);
    if (known !== undefined) return known;
    if (this.instances.length >= MAX_INSTANCES && host !== OTHERS) {
      const hasRoom = this.instances.length < 2 * MAX_INSTANCES;
      return this.instanceOf(hasRoom ? service : OTHERS, OTHERS, hasRoom ? version : UNKNOWN);
    }
    innerMap(innerMap(this.instanceIds, service), version).set(ownCopy(host), this.instances.length);
    const id = eventHash(0, `${service} ${host} ${version}`);
    const traffic = { spans: new Counter(), lines: new Counter(), repeats: new Counter(), id, previous: 0, input: -1 };
    return this.instances.push({ service: kept(service), host: kept(host), version: kept(version), ...traffic }) - 1;
  }

  add(instance: number, time: number, message: string, isError: boolean, isTraffic = false): void {
    const counting = this.instances[instance];
    const hash = this.hashOf(counting, time, message);
    this.assembler.add(message, { instance, time, isError, hash });
    if (!isTraffic) return;
    counting.lines.add(this.input, hash);
    scan(message);
    const kind = scanned.hash ^ counting.id;
    if (this.lineKinds.has(kind)) counting.repeats.add(this.input, hash);
    else if (this.lineKinds.add(kind).size > MAX_LINE_KINDS) this.lineKinds.clear();
  }

  addSpan(instance: number, time: number, durationMs: number): void {
    this.instances[instance].spans.add(
      this.input,
      this.liveLineKinds ? undefined : eventHash(time, '', durationMs * 1000),
    );
  }

  /** Marks the end of a file. No trace goes on in the next, and an event that the next has too is a copy. */
  endOfInput(): void {
    this.assembler.finish();
    this.input++;
    if (!this.liveLineKinds) this.lineKinds.clear();
  }

  finish(): ExceptionTables {
    this.endOfInput();
    const groups = [...[...this.traces.values()].map((group) => totalled(group)), ...this.mergedErrorLines()];
    for (const { exception, counts } of groups) {
      for (const minutes of counts.values()) for (const { count } of minutes.values()) exception.count += count;
      exception.devices?.sort((a, b) => b.count - a.count);
    }
    groups.sort((a, b) => b.exception.count - a.exception.count);
    const counts = groups.flatMap((group, exception) =>
      [...group.counts].flatMap(([instance, minutes]) =>
        [...minutes].map(([minute, counted]) => ({ exception, instance, minute, ...counted })),
      ),
    );
    return { exceptions: groups.map(({ exception }) => exception), instances: this.instances.map(trafficOf), counts };
  }

  private hashOf(counting: Counting, time: number, message: string): number | undefined {
    if (this.liveLineKinds || Number.isNaN(time)) return undefined;
    const [own, previous] = [eventHash(time, message), counting.input === this.input ? counting.previous : 0];
    counting.previous = own;
    counting.input = this.input;
    // Two unnamed pods may well log the same text in the same second, so there the event before must match too.
    return time % 1000 === 0 && counting.host === UNKNOWN ? eventHash(own, '', previous) : own;
  }

  private countTrace(raw: FoundTrace, origin: Origin): void {
    const version = raw.trace.device?.version ?? this.instances[origin.instance].version;
    const resolved = this.resolve?.(raw.trace, raw.text(), version);
    const { trace, text } = (resolved && findTraces(linesOf(resolved))[0]) || raw;
    let fingerprint = fingerprintOf(trace);
    if (this.traces.size >= MAX_EXCEPTIONS && !this.traces.has(fingerprint)) fingerprint = digest(OTHERS);
    let group = this.traces.get(fingerprint);
    if (!group) {
      const names =
        this.traces.size >= MAX_EXCEPTIONS
          ? { type: OTHERS, message: `past the first ${MAX_EXCEPTIONS} distinct exceptions`, frame: '' }
          : titleOfTrace(trace);
      group = newGroup({ fingerprint, language: trace.language, ...names, sample: kept(text(), LONGEST_SAMPLE) });
      this.traces.set(fingerprint, group);
    }
    const { aliases, type } = group.exception;
    const former = type === OTHERS ? undefined : formerFingerprintOf(trace);
    if (former && aliases.length < MAX_ALIASES && !aliases.includes(former)) aliases.push(former);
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

  private count(group: Group, { instance, time, hash }: Origin): void {
    widen(group.exception, time);
    const minute = Number.isNaN(time) ? null : Math.floor(time / MINUTE_MS);
    (group.counts.get(instance)?.get(minute) ?? this.newCell(group, instance, minute)).add(this.input, hash);
  }

  /** Past the limit, counts lose their host, and then their service and time too. */
  private newCell({ counts }: Group, given: number, givenMinute: number | null): Counter {
    const { service, version } = this.instances[given];
    const [instance, minute] =
      this.cells < MAX_COUNTS
        ? [given, givenMinute]
        : this.cells < 2 * MAX_COUNTS
          ? [this.instanceOf(service, OTHERS, version), givenMinute]
          : [this.instanceOf(OTHERS, OTHERS, UNKNOWN), null];
    const minutes = counts.get(instance) ?? new Map<number | null, Counter>();
    const cell = minutes.get(minute) ?? new Counter();
    if (!minutes.has(minute)) this.cells++;
    counts.set(instance, minutes.set(minute, cell));
    return cell;
  }

  /** Templates merge as lines stream, so their groups are only known at the end. */
  private mergedErrorLines(): Group<Counted>[] {
    const merged = new Map<string, Group<Counted>>();
    for (const [template, group] of this.errorLines) {
      const message = templateText(this.miner, templateGroup(this.miner, template));
      const fingerprint = templateFingerprint(message);
      const into = merged.get(fingerprint) ?? newGroup<Counted>({ ...group.exception, fingerprint, message });
      merged.set(fingerprint, totalled(group, into));
      const { exception } = into;
      const alias = templateFingerprint(masked(group.exception.sample));
      if (alias !== fingerprint && exception.aliases.length < MAX_ALIASES) exception.aliases.push(alias);
      widen(exception, group.exception.firstSeen);
      widen(exception, group.exception.lastSeen);
    }
    return [...merged.values()];
  }
}
