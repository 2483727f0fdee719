/** What the ranking asks of one series alone is worked out when first needed, and again only after a new event. */
import type { Series } from '../../engine/series/series.js';

type Question = keyof ReturnType<typeof noAnswers>;

function noAnswers(): Record<
  | 'searched'
  | 'rises'
  | 'shifts'
  | 'typical'
  | 'background'
  | 'roughness'
  | 'variance'
  | 'rescaled'
  | 'views'
  | 'habits',
  unknown
> {
  return {
    searched: undefined,
    rises: undefined,
    shifts: undefined,
    typical: undefined,
    background: undefined,
    roughness: undefined,
    variance: undefined,
    rescaled: undefined,
    views: undefined,
    habits: undefined,
  };
}

/** A series is always asked a question with the same options, so its name is enough. */
export function analysed<Answer>(series: Series, question: Question, work: (series: Series) => Answer): Answer {
  series.analysis ??= noAnswers();
  const answers = series.analysis as Record<Question, Answer>;
  answers[question] ??= work(series);
  return answers[question];
}
