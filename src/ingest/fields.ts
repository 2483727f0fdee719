import { isObject, type Json } from './json.js';

/** Field names come from the data, so the memory of them is bounded. */
const MAX_REMEMBERED = 10_000;

/** `Service Name`, `service.name` and `serviceName` are one name. */
export function plainName(name: string): string {
  // Serilog's `@m` means the message, where a bare `m` could mean anything.
  if (/^@(?:[lmx]|mt)$/.test(name)) return name;
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

export function names(list: string): string[] {
  return list.split(/\s+/);
}

/** The plain names that each kind of field goes by, the most trusted first. */
export const FIELD_NAMES = {
  time: names(`timeunixnano timestamp time ts datetime eventtime timeutc timestamputc timestampms timems timemillis
    asctime realtimetimestamp t tdate date epoch unixtime createdat`),
  service: names(`servicename resourceservicename resourceattributesservicename processservicename
    localendpointservicename service labelsservice app labelsapp kuberneteslabelsapp container containername
    kubernetescontainername job`),
  /** Probably the service, but less certainly than `--service`. */
  guess: names('appname application svc syslogidentifier'),
  pod: names('pod podname kubernetespodname k8spodname'),
  instance: names('instance serviceinstanceid instanceid hostname host'),
  traceId: names('traceid oteltraceid ddtraceid'),
  spanId: names('spanid otelspanid ddspanid'),
  message: names(
    'message msg log body shortmessage textpayload jsonpayloadmessage logmessage logline text @m @mt line',
  ),
  level: names('level loglevel severity severitytext levelname lvl detectedlevel @l'),
};

interface Key {
  role: number;
  rank: number;
  plain: string;
  /** Present where some known name goes on inside this field. */
  inner?: Map<string, Key>;
}

export type Picked<Role extends string> = Partial<Record<Role, unknown>> & {
  /** The top-level fields that were not picked, if any. */
  rest?: Json;
};

/** Finds fields by what they mean, under any of their usual names and spellings, flat or nested. */
export class FieldPicker<Role extends string> {
  private readonly roles: Role[];
  private readonly known = new Map<string, { role: number; rank: number }>();
  private readonly beginnings = new Set<string>();
  private readonly top = new Map<string, Key>();
  private remembered = 0;
  private readonly ranks: number[] = [];
  private readonly values: unknown[] = [];
  private readonly owners: (string | undefined)[] = [];

  constructor(namesByRole: Record<Role, readonly string[]>) {
    this.roles = Object.keys(namesByRole) as Role[];
    for (const [role, name] of this.roles.entries()) {
      for (const [rank, plain] of namesByRole[name].entries()) {
        this.known.set(plain, { role, rank });
        for (let length = 1; length < plain.length; length++) this.beginnings.add(plain.slice(0, length));
      }
    }
  }

  pick(record: Json): Picked<Role> {
    for (let role = 0; role < this.roles.length; role++) {
      this.ranks[role] = 1000;
      this.values[role] = this.owners[role] = undefined;
    }
    this.search(record, this.top, '');
    const picked: Json = {};
    for (let role = 0; role < this.roles.length; role++) {
      if (this.values[role] !== undefined) picked[this.roles[role]] = this.values[role];
    }
    let rest: Json | undefined;
    for (const name in record) {
      const value = record[name];
      if (value === null || value === '' || this.owners.includes(name)) continue;
      rest ??= {};
      rest[name] = value;
    }
    picked.rest = rest;
    return picked as Picked<Role>;
  }

  private search(record: Json, keys: Map<string, Key>, prefix: string): void {
    for (const name in record) {
      const key = keys.get(name) ?? this.learn(name, keys, prefix);
      if (key.role < 0 && !key.inner) continue;
      const value = record[name];
      if (isObject(value)) {
        if (key.inner) this.search(value, key.inner, key.plain);
      } else if (key.role >= 0 && key.rank < this.ranks[key.role] && value != null && value !== '') {
        this.ranks[key.role] = key.rank;
        this.values[key.role] = value;
        this.owners[key.role] = prefix === '' ? name : undefined;
      }
    }
  }

  private learn(name: string, keys: Map<string, Key>, prefix: string): Key {
    const plain = prefix + plainName(name);
    const key: Key = { role: -1, rank: 0, ...this.known.get(plain), plain };
    if (plain !== prefix && this.beginnings.has(plain)) key.inner = new Map();
    if (++this.remembered > MAX_REMEMBERED) {
      this.top.clear();
      this.remembered = 0;
    }
    keys.set(name, key);
    return key;
  }
}
