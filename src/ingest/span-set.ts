const FIRST_SLOTS = 1 << 12;

/**
 * The spans seen so far, as 63-bit hashes with a bit for whether the span failed: 8 bytes a slot, where the ids as
 * strings would take twenty times that. Two of ten million spans collide in about one import in 200,000.
 */
export class SpanSet {
  private slots = new Int32Array(2 * FIRST_SLOTS);
  private size = 0;
  private high = 0;
  private low = 0;

  /** False if the span was there already. A repeat that failed marks the span as failed. */
  add(trace: string, id: string, service: string, kind: string, failed: boolean): boolean {
    if (this.size * 3 > this.slots.length) this.grow();
    const at = this.locate(trace, id, service, kind);
    const isNew = this.slots[at] === 0;
    this.slots[at] = this.high;
    this.slots[at + 1] |= this.low | Number(failed);
    if (isNew) this.size++;
    return isNew;
  }

  hasFailed(trace: string, id: string, service: string, kind: string): boolean {
    return (this.slots[this.locate(trace, id, service, kind) + 1] & 1) === 1;
  }

  private locate(trace: string, id: string, service: string, kind: string): number {
    this.high = 0x811c9dc5;
    this.low = 0x2545f491;
    this.mix(trace);
    this.mix(id);
    this.mix(service);
    this.mix(kind);
    this.high ||= 1;
    this.low &= ~1;
    return this.slotOf(this.high, this.low);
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

  private slotOf(high: number, low: number): number {
    const { slots } = this;
    let at = low & (slots.length - 2);
    while (slots[at] !== 0 && (slots[at] !== high || (slots[at + 1] & ~1) !== low)) at = (at + 2) & (slots.length - 2);
    return at;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(old.length * 2);
    for (let from = 0; from < old.length; from += 2) {
      if (old[from] === 0) continue;
      const to = this.slotOf(old[from], old[from + 1] & ~1);
      this.slots[to] = old[from];
      this.slots[to + 1] = old[from + 1];
    }
  }
}
