/** The postmortem's cause, and how sure it is, from what a person confirmed, the engine found and the thread said. */
import { formatList } from '../common/format.js';
import type { Cause, Confirmation, Entry, Line } from './model.js';
import type { Observed } from './observed.js';
import { excerpt } from './wording.js';

/** A person's confirmation outranks the engine, and the engine outranks a remark in the thread. None hides another. */
export function causeOf(observed: Observed | null, said: Entry | null, confirmation?: Confirmation): Cause {
  const remark: Line[] = said ? [{ text: `Said in the thread: ${said.text}`, sources: said.sources }] : [];
  if (confirmation) return confirmedCause(confirmation, observed, remark);
  const verdict = observed?.snapshot.verdict;
  if (observed && verdict && verdict.contenders.length > 0) {
    const isClear = verdict.kind === 'culprit';
    const contenders = verdict.contenders.slice(0, 4);
    return {
      text: excerpt(verdict.summary, 700),
      sources: observed.rankingSources(),
      confidence: isClear ? 'likely' : 'uncertain',
      basis: sentences('This is the engine’s verdict, and nobody has confirmed it.', verdict.reason),
      support: [...contenders.flatMap((service) => observed.factsAbout(service, isClear ? undefined : 2)), ...remark],
    };
  }
  const engine = verdict ? sentences(verdict.summary, verdict.reason) : 'No telemetry is linked.';
  if (!said) return { text: 'Unknown', sources: [], confidence: 'unknown', basis: engine, support: [] };
  const basis = sentences('This was said in the thread, and nothing here bears it out.', engine);
  return { text: said.text, sources: said.sources, confidence: 'uncertain', basis, support: [] };
}

function confirmedCause({ service, by, url }: Confirmation, observed: Observed | null, remark: Line[]): Cause {
  return {
    text: excerpt(service),
    sources: url ? [{ label: 'message', url }] : [],
    confidence: 'confirmed',
    basis: sentences(by ? `Confirmed by ${by}.` : 'Confirmed by a person.', observed && agreement(service, observed)),
    support: [...(observed?.factsAbout(service) ?? []), ...remark],
  };
}

function agreement(service: string, { snapshot: { verdict, ranking } }: Observed): string {
  if (verdict.contenders.length === 0) return 'The engine named no culprit.';
  if (verdict.contenders.includes(service)) {
    return verdict.kind === 'culprit'
      ? 'The engine named it too.'
      : `The engine could not choose between ${formatList(verdict.contenders)}.`;
  }
  const place = ranking.findIndex((suspect) => suspect.service === service) + 1;
  const ranked = place > 0 ? `, and had ${service} in place ${place} of ${ranking.length}` : '';
  return `The engine was wrong: it named ${formatList(verdict.contenders)}${ranked}.`;
}

function sentences(...parts: (string | null)[]): string {
  return parts.flatMap((part) => (part ? [excerpt(part, 700).replace(/[^.!?]$/, '$&.')] : [])).join(' ');
}
