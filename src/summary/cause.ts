/** The postmortem's cause, and how sure it is, from what a person confirmed, the engine found and the thread said. */
import { formatList } from '../common/format.js';
import type { Diagnosis } from '../ranking/result.js';
import type { Cause, Confirmation, Entry, Line, OwnWords } from './model.js';
import type { Observed } from './observed.js';
import { excerpt, quoted } from './wording.js';

/** What people have said of the cause. */
interface Testimony {
  /** The messages that name it. Undefined when no thread was read. */
  said?: Entry[];
  written?: OwnWords['cause'];
  confirmation?: Confirmation;
}

/** A person's word outranks the engine, and the engine outranks a message that nobody marked. None hides another. */
export function causeOf(observed: Observed | null, testimony: Testimony): Cause {
  const { said = [], written, confirmation } = testimony;
  const verdict = observed?.snapshot.verdict;
  const suspects = confirmation ? [confirmation.service] : (verdict?.contenders.slice(0, 4) ?? []);
  const facts = suspects.flatMap((service) => observed?.factsAbout(service, suspects.length > 1 ? 2 : undefined) ?? []);
  const diagnosis = observed && diagnosisFor(observed, confirmation);
  const finding = findingOf(observed, diagnosis, confirmation, facts);
  const remarks = said.map(({ text, sources }) => ({ text: `Said in the thread: ${text}`, sources }));
  const own = written && { text: quoted(written.text, 2000), sources: [] };
  const markers = [...new Set(said.flatMap(({ markedBy }) => markedBy ?? []))];
  const inOrder = markers.length > 0 && !confirmation ? [...remarks, finding] : [finding, ...remarks];
  const lines = [own, ...inOrder].filter((line) => !!line);
  const cause = {
    text: lines.map(({ text }, at) => (at < lines.length - 1 ? withStop(text) : text)).join(' '),
    sources: lines.flatMap(({ sources }) => sources),
    support: facts,
    advice: diagnosis && excerpt(diagnosis.next, 500),
  };

  const confirmations = [
    written && `Written by ${written.by}`,
    confirmation && `Confirmed by ${confirmation.by ?? 'a person'}`,
    markers.length > 0 && `Marked as the cause by ${formatList(markers)}`,
  ];
  if (confirmations.some(Boolean)) {
    const engine = confirmation
      ? observed && agreement(confirmation.service, observed)
      : finding && 'The engine’s finding stands beside it';
    return { ...cause, confidence: 'confirmed', basis: sentences(...confirmations, engine) };
  }
  if (verdict && finding) {
    const basis = sentences('This is the engine’s verdict, and nobody has confirmed it.', verdict.reason);
    return { ...cause, confidence: verdict.kind === 'culprit' ? 'likely' : 'uncertain', basis };
  }
  const engine = verdict ? sentences(verdict.summary, verdict.reason) : 'No telemetry is linked.';
  if (said.length > 0) {
    const basis = sentences('I took this message for the cause, and nobody has confirmed it.', engine);
    return { ...cause, confidence: 'uncertain', basis };
  }
  const basis = sentences(testimony.said && 'I did not find it in the thread.', engine);
  return { ...cause, text: 'Unknown', confidence: 'unknown', basis };
}

/** The engine's diagnosis or, where a person has confirmed a service, what it says of that one. */
function diagnosisFor({ snapshot }: Observed, confirmation?: Confirmation): Omit<Diagnosis, 'harm'> | null {
  const { diagnosis, verdict, ranking } = snapshot;
  if (!confirmation || (verdict.kind === 'culprit' && verdict.contenders.includes(confirmation.service)))
    return diagnosis;
  return ranking.find(({ service }) => service === confirmation.service)?.explanation ?? null;
}

/** What the telemetry says went wrong: at the confirmed service if there is one, and otherwise where the engine looks. */
function findingOf(
  observed: Observed | null,
  diagnosis: Pick<Diagnosis, 'what'> | null,
  confirmation: Confirmation | undefined,
  facts: Line[],
): Line | null {
  const verdict = observed?.snapshot.verdict;
  if (!confirmation) {
    return observed && verdict?.contenders.length
      ? { text: excerpt(diagnosis?.what ?? verdict.summary, 900), sources: observed.rankingSources() }
      : null;
  }
  const { service, url } = confirmation;
  return {
    text: excerpt(diagnosis?.what ?? [service, facts[0]?.text].filter(Boolean).join(': '), 900),
    sources: [...(url ? [{ label: 'message', url }] : []), ...(facts[0]?.sources ?? [])],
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

function withStop(text: string): string {
  return text.replace(/[^.!?]$/, '$&.');
}

function sentences(...parts: (string | false | null | undefined)[]): string {
  return parts.flatMap((part) => (part ? [withStop(excerpt(part, 700))] : [])).join(' ');
}
