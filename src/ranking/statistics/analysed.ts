/** What the ranking asks of one series alone is worked out when first needed, and again only after a new event. */
import type { Series } from '../../engine/series/series.js';

/** A series is always asked a question with the same options, so its name is enough. */
export function analysed<Answer>(series: Series, question: string, work: () => Answer): Answer {
  series.analysis ??= {};
  const answers = series.analysis as Record<string, Answer>;
  answers[question] ??= work();
  return answers[question];
}
