/** Finds the time, service, message and the like in a record, whatever the tool that wrote it calls them. */
import { isObject, type Json } from './json.js';

/** Field names come from the data, so the memory of them is bounded. */
const MAX_REMEMBERED = 10_000;

/** `Service Name`, `service.name` and `serviceName` are one name. */
export function plainName(name: string): string {
  // Serilog's `@m` means the message, where a bare `m` could mean anything.
  if (/^@(?:[lmx]|mt|tr|sp)$/.test(name)) return name;
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

export function names(list: string): string[] {
  return list.split(/\s+/);
}

/** A key of OpenTelemetry's resource, also where a tool nests it in `resource` or `resource.attributes`. */
const ofResource = (list: string): string[] =>
  names(list).flatMap((name) => [name, `resource${name}`, `resourceattributes${name}`]);

/** The plain names of the fields that say where a row came from, the most trusted first. */
export const ORIGIN_NAMES = {
  service: names(`servicename resourceservicename resourceattributesservicename processservicename
    localendpointservicename service labelsservice app labelsapp kuberneteslabelsapp container containername
    kubernetescontainername resourcelabelsservicename resourcelabelscontainername cloudrolename approlename fieldsapp job`),
  /** Probably the service, but less certainly than `--service`. */
  guess: names('appname application propertiesapplication svc syslogidentifier'),
  pod: [...names('pod podname kubernetespodname resourcelabelspodname'), ...ofResource('k8spodname')],
  instance: names('instance serviceinstanceid instanceid cloudroleinstance approleinstance resourcelabelsinstanceid'),
  host: [...ofResource('hostname'), ...names('machinename host')],
  node: [
    ...ofResource('k8snodename'),
    ...names('kubernetesnodename kubernetespodnodename kuberneteshost nodename node'),
  ],
  environment: [
    ...ofResource('deploymentenvironmentname deploymentenvironment'),
    ...names('serviceenvironment environment environmentname env labelsenv labelsenvironment ddenv'),
  ],
  serviceNamespace: ofResource('servicenamespace'),
  namespace: [
    ...ofResource('k8snamespacename'),
    ...names(`kubernetesnamespacename kubernetesnamespace kubernetespodnamespace resourcelabelsnamespacename
      namespacename namespace`),
  ],
};

/** The plain names that each kind of field goes by, the most trusted first. */
export const FIELD_NAMES = {
  time: names(`timeunixnano timestamp time ts datetime eventtime timeutc timestamputc timestampms timems timemillis
    asctime realtimetimestamp instantepochsecond t tdate date epoch unixtime timegenerated timegeneratedutc createdat`),
  ...ORIGIN_NAMES,
  traceId: names('traceid oteltraceid ddtraceid @tr'),
  spanId: names('spanid otelspanid ddspanid @sp'),
  message:
    names(`message msg log body shortmessage textpayload jsonpayloadmessage jsonpayloadmsg fieldsmessage logmessage logline text
    renderedmessage messagetemplate @m @mt line raw content`),
  level: names('level loglevel severity severitytext levelname lvl detectedlevel @l'),
};

interface Key {
  name: string;
  role: number;
  rank: number;
  plain: string;
  isTop: boolean;
  /** Present where some known name goes on inside this field. */
  inner?: Map<string, Key>;
}

export type Picked<Role extends string> = Readonly<Partial<Record<Role, unknown>>> & {
  /** The top-level fields that were not picked, if any. */
  rest(): Json | undefined;
};

/** The field that one record has for each role, by the role's number. */
class Choices {
  readonly values: unknown[];
  readonly keys: (Key | undefined)[];

  constructor(
    private readonly record: Json,
    roles: number,
    private readonly topKey: (name: string) => Key,
  ) {
    this.values = new Array(roles);
    this.keys = new Array(roles);
  }

  rest(): Json | undefined {
    const { record } = this;
    let rest: Json | undefined;
    for (const name in record) {
      const value = record[name];
      if (value === null || value === '') continue;
      const { role } = this.topKey(name);
      if (role >= 0 && this.keys[role]?.name === name && this.keys[role].isTop) continue;
      rest ??= {};
      rest[name] = value;
    }
    return rest;
  }
}

/** Finds fields by what they mean, under any of their usual names and spellings, flat or nested. */
export class FieldPicker<Role extends string> {
  private readonly roles: number;
  /** Has a getter for each role. Storing under names that are only known at run time is several times slower. */
  private readonly Choices = class extends Choices {};
  private readonly known = new Map<string, { role: number; rank: number }>();
  private readonly beginnings = new Set<string>();
  private readonly top = new Map<string, Key>();
  private readonly topKey = (name: string): Key => this.top.get(name) ?? this.learn(name, this.top, '');
  private remembered = 0;

  constructor(namesByRole: Record<Role, readonly string[]>) {
    const roles = Object.entries<readonly string[]>(namesByRole);
    this.roles = roles.length;
    for (const [role, [name, plainNames]] of roles.entries()) {
      Object.defineProperty(this.Choices.prototype, name, {
        get(this: Choices): unknown {
          return this.values[role];
        },
      });
      for (const [rank, plain] of plainNames.entries()) {
        this.known.set(plain, { role, rank });
        for (let length = 1; length < plain.length; length++) this.beginnings.add(plain.slice(0, length));
      }
    }
  }

  pick(record: Json): Picked<Role> {
    const choices = new this.Choices(record, this.roles, this.topKey);
    this.search(record, this.top, '', choices);
    return choices as unknown as Picked<Role>;
  }

  private search(record: Json, keys: Map<string, Key>, prefix: string, choices: Choices): void {
    for (const name in record) {
      const key = keys.get(name) ?? this.learn(name, keys, prefix);
      const { role } = key;
      if (role < 0 && !key.inner) continue;
      const value = record[name];
      if (isObject(value)) {
        if (key.inner) this.search(value, key.inner, key.plain, choices);
      } else if (role >= 0 && value != null && value !== '' && key.rank < (choices.keys[role]?.rank ?? 1000)) {
        choices.keys[role] = key;
        choices.values[role] = value;
      }
    }
  }

  private learn(name: string, keys: Map<string, Key>, prefix: string): Key {
    const plain = prefix + plainName(name);
    const { role = -1, rank = 0 } = this.known.get(plain) ?? {};
    const inner = plain !== prefix && this.beginnings.has(plain) ? new Map() : undefined;
    const key: Key = { name, role, rank, plain, isTop: prefix === '', inner };
    if (++this.remembered > MAX_REMEMBERED) {
      this.top.clear();
      this.remembered = 0;
    }
    keys.set(name, key);
    return key;
  }
}
