/** Simulated senders. Each body is encoded once and then patched, so that sending leaves the cores to the server. */
import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';
import { SEED } from '../compare.js';

export interface Sent {
  /** Of the requests that were acknowledged. */
  bytes: number;
  events: number;
  refused: number;
  seconds: number;
}

type Format = 'protobuf' | 'json';

interface Template {
  signal: 'metrics' | 'logs';
  events: number;
  body: Buffer;
  /** Where the marks are. */
  times: number[];
  gauges: number[];
  totals: number[];
  digits: number[];
  pods: number[];
}

const SENDERS = 600;
const SERVICES = 60;
const METRICS = 250;
const LOG_TYPES = 40;
/** The pods are replaced in turn, one a second. */
const POD_LIFE_MS = SENDERS * 1000;
const IN_FLIGHT_AT_PEAK = 64;
/** Stand-ins that are easy to find in an encoded body. In JSON each is as long as what replaces it. */
const MARKS = {
  time: '1111111111111111111',
  gauge: 222_222.125,
  total: 333_333_333.125,
  digits: '#####',
  pod: '%%%%%%',
};
const NOUNS = ['order', 'basket', 'invoice', 'shipment', 'profile', 'coupon', 'review', 'refund'];
const EVENTS = ['was read from the cache', 'passed validation', 'was sent on', 'has been saved', 'waited for a lock'];

const pair = (key: string, stringValue: string): object => ({ key, value: { stringValue } });

function requestOf(signal: Template['signal'], sender: number): object {
  const service = `service-${sender % SERVICES}`;
  const resource = {
    attributes: [pair('service.name', service), pair('service.instance.id', `${service}-${MARKS.pod}`)],
  };
  if (signal === 'logs') {
    const logRecords = Array.from({ length: LOG_TYPES }, (_, type) => ({
      timeUnixNano: MARKS.time,
      severityNumber: 9,
      body: { stringValue: `${NOUNS[type % 8]} ${MARKS.digits} ${EVENTS[type % 5]} after ${MARKS.digits} us` },
      attributes: [pair('logger', `shop.${NOUNS[type % 8]}`)],
    }));
    return { resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] };
  }
  const metrics = Array.from({ length: METRICS }, (_, index) => {
    const point = { timeUnixNano: MARKS.time, attributes: [pair('pool', NOUNS[index % 8])] };
    return index % 2 === 0
      ? { name: `shop.level_${index}`, gauge: { dataPoints: [{ ...point, asDouble: MARKS.gauge }] } }
      : {
          name: `shop.count_${index}`,
          sum: { isMonotonic: true, aggregationTemporality: 2, dataPoints: [{ ...point, asDouble: MARKS.total }] },
        };
  });
  return { resourceMetrics: [{ resource, scopeMetrics: [{ metrics }] }] };
}

function placesOf(body: Buffer, mark: Buffer): number[] {
  const places: number[] = [];
  for (let at = body.indexOf(mark); at >= 0; at = body.indexOf(mark, at + mark.length)) places.push(at);
  return places;
}

export class Fleet {
  private readonly templates: Template[][];
  private readonly agents = Array.from(
    { length: SENDERS },
    () => new Agent({ keepAlive: true, maxSockets: 2, timeout: 60_000 }),
  );
  private readonly began = Date.now();
  private turn = 0;
  private random = SEED;

  constructor(private readonly format: Format) {
    this.templates = this.agents.map((_, sender) => [this.template('metrics', sender), this.template('logs', sender)]);
  }

  /** With no rate, each request follows an answer. With one, they leave on time whatever the server does. */
  async send(url: string, seconds: number, bytesPerSecond?: number): Promise<Sent> {
    const sent = { bytes: 0, events: 0, refused: 0, seconds: 0 };
    const began = performance.now();
    const elapsed = (): number => (performance.now() - began) / 1000;
    const pending = new Set<Promise<void>>();
    // The last answer comes after the last request, so a little more is offered than must be taken.
    for (let offered = 0; elapsed() < seconds; ) {
      if (bytesPerSecond === undefined && pending.size >= IN_FLIGHT_AT_PEAK) await Promise.race(pending);
      else if (bytesPerSecond !== undefined && offered > elapsed() * bytesPerSecond * 1.02) await sleep(5);
      else {
        const sender = (this.turn >> 1) % SENDERS;
        const template = this.templates[sender][this.turn++ % 2];
        offered += template.body.length;
        const answered = this.post(url, sender, template).then((accepted) => {
          pending.delete(answered);
          if (!accepted) return void sent.refused++;
          sent.bytes += template.body.length;
          sent.events += template.events;
        });
        pending.add(answered);
      }
    }
    await Promise.all(pending);
    return { ...sent, seconds: elapsed() };
  }

  close(): void {
    for (const agent of this.agents) agent.destroy();
  }

  private template(signal: Template['signal'], sender: number): Template {
    const type = otlpRequestType(signal);
    const json = requestOf(signal, sender);
    const body =
      this.format === 'json'
        ? Buffer.from(JSON.stringify(json))
        : Buffer.from(type.encode(type.fromObject(json)).finish());
    return {
      signal,
      body,
      events: signal === 'logs' ? LOG_TYPES : METRICS,
      times: placesOf(body, this.timeBytes(BigInt(MARKS.time))),
      gauges: placesOf(body, this.numberBytes(MARKS.gauge)),
      totals: placesOf(body, this.numberBytes(MARKS.total)),
      digits: placesOf(body, Buffer.from(MARKS.digits)),
      pods: placesOf(body, Buffer.from(MARKS.pod)),
    };
  }

  private timeBytes(nanoseconds: bigint): Buffer {
    return this.format === 'json' ? Buffer.from(`${nanoseconds}`) : Buffer.from(BigUint64Array.of(nanoseconds).buffer);
  }

  private numberBytes(value: number): Buffer {
    return this.format === 'json' ? Buffer.from(`${value}`) : Buffer.from(Float64Array.of(value).buffer);
  }

  private noise(): number {
    this.random = (this.random * 48_271) % 2_147_483_647;
    return this.random % 10_000;
  }

  private post(
    url: string,
    sender: number,
    { signal, body: original, times, gauges, totals, digits, pods }: Template,
  ): Promise<boolean> {
    const body = Buffer.from(original);
    const now = Date.now();
    const time = this.timeBytes(BigInt(now) * 1_000_000n);
    const write = (at: number, value: number): number =>
      this.format === 'json' ? body.write(`${value}`, at) : body.writeDoubleLE(value, at);
    for (const at of times) time.copy(body, at);
    for (const at of gauges) write(at, 500_000.125 + this.noise());
    for (const at of totals) write(at, 100_000_000.125 + (now - this.began) * 100 + this.noise());
    for (const at of digits) body.write(`${10_000 + this.noise()}`, at);
    const generation = Math.floor((now - this.began) / POD_LIFE_MS + sender / SENDERS);
    for (const at of pods) body.write(`${100_000 + generation * SENDERS + sender}`, at);
    const headers = { 'content-type': this.format === 'json' ? 'application/json' : 'application/x-protobuf' };
    return new Promise((resolve) => {
      request(`${url}/v1/${signal}`, { method: 'POST', agent: this.agents[sender], headers }, (response) =>
        response.resume().on('end', () => resolve(response.statusCode === 200)),
      )
        .on('error', () => resolve(false))
        .end(body);
    });
  }
}
