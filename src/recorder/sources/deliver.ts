/** What Kafka and the pollers share. */
import { countRejected, describeRejected, type Payload } from '../payload.js';
import type { Recorder } from '../recorder.js';
import { asRefusal, Refusal } from '../refusal.js';

/** Stores a payload that has no sender to answer. What went wrong goes to the log and the counts instead. */
export async function deliver(recorder: Recorder, payload: Payload): Promise<Refusal | null> {
  try {
    const outcome = await recorder.take(payload);
    if (countRejected(outcome) === 0) return null;
    if (outcome.stored === 0) throw new Refusal('invalid', `Nothing was stored: ${describeRejected(outcome)}.`);
    recorder.warn(payload.source, `${payload.source}: left out ${describeRejected(outcome)}`);
    return null;
  } catch (error) {
    const refusal = asRefusal(error);
    recorder.vitals.refused(refusal);
    recorder.warn(payload.source, `${payload.source}: ${refusal.message}`);
    return refusal;
  }
}
