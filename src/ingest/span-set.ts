/** Many small tables grow one at a time, where a single one would need twice its size at once. */
const SHARD_BITS = 6;
const FIRST_SLOTS = 64;
const FULLEST = 0.85;

/**
 * The spans seen so far, as 63-bit hashes with a bit for whether the span failed: 8 bytes a slot, where the ids as
 * strings would take twenty times that. Two of ten million spans collide in about one import in 200,000.
 */
export class SpanSet {
  private readonly shards = Array.from({ length: 1 << SHARD_BITS }, () => ({
    slots: new Int32Array(2 * FIRST_SLOTS),
    size: 0,
  }));
  private high = 0;
  private low = 0;

  /** False if the span was there already. A repeat that failed marks the span as failed. */
  add(trace: string, id: string, service: string, kind: string, failed: boolean): boolean {
    const shard = this.hash(trace, id, service, kind);
    if (2 * shard.size > FULLEST * shard.slots.length) shard.slots = grown(shard.slots);
    const { slots } = shard;
    const at = slotOf(slots, this.high, this.low);
    const isNew = slots[at] === 0;
    slots[at] = this.high;
    slots[at + 1] |= this.low | Number(failed);
    if (isNew) shard.size++;
    return isNew;
  }

  hasFailed(trace: string, id: string, service: string, kind: string): boolean {
    const { slots } = this.hash(trace, id, service, kind);
    return (slots[slotOf(slots, this.high, this.low) + 1] & 1) === 1;
  }

  /** Sets `high` and `low`, and gives their shard. */
  private hash(trace: string, id: string, service: string, kind: string): { slots: Int32Array; size: number } {
    this.high = 0x811c9dc5;
    this.low = 0x2545f491;
    this.mix(trace);
    this.mix(id);
    this.mix(service);
    this.mix(kind);
    this.high ||= 1;
    this.low &= ~1;
    return this.shards[this.high >>> (32 - SHARD_BITS)];
  }

  private mix(text: string): void {
    let { high, low } = this;
    for (let index = 0; index <= text.length; index++) {
      const code = index < text.length ? text.charCodeAt(index) : -1;
      high = Math.imul(high ^ code, 0x9e3779b1);
      high ^= high >>> 15;
      low = Math.imul(low ^ code, 0x85ebca6b);
      low ^= low >>> 13;
    }
    this.high = high;
    this.low = low;
  }
}

function slotOf(slots: Int32Array, high: number, low: number): number {
  let at = low & (slots.length - 2);
  while (slots[at] !== 0 && (slots[at] !== high || (slots[at + 1] & ~1) !== low)) at = (at + 2) & (slots.length - 2);
  return at;
}

function grown(old: Int32Array): Int32Array {
  const slots = new Int32Array(old.length * 2);
  for (let from = 0; from < old.length; from += 2) {
    if (old[from] === 0) continue;
    const to = slotOf(slots, old[from], old[from + 1] & ~1);
    slots[to] = old[from];
    slots[to + 1] = old[from + 1];
  }
  return slots;
}
