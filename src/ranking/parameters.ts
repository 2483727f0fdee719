/** Every number that the default ranking can be tuned by. One set serves every system. */

/** What counts as harm. It must be beyond chance, large enough to matter, and longer than a hiccup. */
export const HARM = {
  /** The chi-squared statistic that a change of level must gain for a series to be cut there. */
  cutPenalty: 10,
  /** Standard errors, for a level; a G statistic, for a share of requests. */
  levelCertainty: 3.5,
  shareCertainty: 18,
  /** A level wanders by at least this much on a logarithmic scale, however calm it has been so far. */
  leastWander: 0.06,
  /** A level that was reached by steps too small to notice must have grown this many times over. */
  creepRatio: 4,
  /** A baseline is from another time, so a level that differs from it from the start must do so this much more. */
  unseenChange: 2,
  /** Harm that pauses for less than this has not ended. */
  pauseMs: 30_000,

  /** Slowness must reach its ratio for this long. For a quarter of the time, it takes the square of the ratio. */
  fullLengthMs: 240_000,
  latencyRatio: 1.35,
  /** For a part of a request: a service's own time, or the network's. */
  partRatio: 1.42,
  /** By the statistic that a latency metric gives. One slow request in twenty is not harm. */
  statisticRatios: { mean: 1.4, median: 1.4, tail: 1.8, extreme: 3 },
  /** A metric is often a rate over a minute, which makes a moment's hiccup last that long. */
  smoothedForMs: 75_000,
  /** A busy machine adds a few milliseconds to anything. */
  leastAddedMs: 8,
  slowForMs: 25_000,
  /** Waiting this grave counts as soon as failures do. */
  graveRatio: 5,
  graveAddedMs: 200,
  /** Requests that take this many times as long, more often than this, are no habit however evenly that comes. */
  unbearableRatio: 2.5,
  bearablePeriodMs: 1_500_000,
  /** Requests that must be slow: this many at 2.7 times the usual, more for less, and never under the least. */
  slowRequests: 20,
  leastSlowRequests: 3,

  leastFailedShare: 0.02,
  failureRatio: 2,
  leastFailures: 5,
  failingForMs: 10_000,

  /** A new instance may be slow for this long, and a restart may refuse calls for that long. */
  warmUpMs: 120_000,
  restartMs: 20_000,

  /** Traffic has stopped when this share of it is left, and this many requests have failed to come. */
  trafficLeft: 0.1,
  leastMissing: 20,
  leastBacklog: 20,
  backlogRatio: 5,
  leastQueueWaitMs: 2000,
  /** Where requests are measured and succeed, a new error line is not harm until it has come this often. */
  leastErrorLines: 5,
};

export const EPISODES = {
  /** Harm that begins this soon after other harm, or within three samples, is taken to have the same cause. */
  togetherMs: 40_000,
  /** Harm this share as grave as the worst sets an episode's start and end. */
  defining: 0.5,
  most: 24,
};

/** What each part of the score is multiplied by. `npm run fit` fits them, and checks them on systems left out. */
export const WEIGHTS = {
  added_time: 4,
  failed_requests: 4,
  lost_work: 4,
  new_errors: 4,
  anomaly: 1,
  self_time: 1,
  network: 1,
  errors: 1,
  behaviour: 1,
  logs: 1,
  instances: 1,
  silence: 1,
};

export const SCORING = {
  /** The slightest harm still gives this share of a harm part's weight. */
  slightHarm: 0.25,
  /** The same, for the kind of harm that the symptom names. */
  noticedHarm: 0.7,
  /** With no calls to account along, what a service adds cannot be told from what it inherits. */
  withoutCalls: 0.35,
  /** What is kept of harm that the symptom does not point to. */
  besideSymptom: 0.3,
  /** What is kept of an error that only says that a call got no answer. */
  relayed: 0.2,
  /** What is kept of a finding from outside the episode. */
  outsideEpisode: 0.5,
  /** The best finding of each other kind adds this share of itself to the strongest. */
  corroboration: 0.25,
  /** Each adds at most this share of a suspect's score. */
  circumstances: {
    precedence: 0.1,
    failed_traces: 0.05,
    critical_path: 0.15,
    downstream: 0.05,
    topology: 0.1,
    deploy: 0.4,
  },
  /** A leader of an episode with this score is not compared with oddities at other times. */
  beyondOddity: 6,
  /** A suspect that adds this share of the harm, on its own account, is a culprit beside the leader. */
  secondCulprit: 0.2,
  /** It must also have this share of the leader's score. */
  secondScore: 0.35,
};

export const VERDICT = {
  /** Where nobody is seen to be hurt, a leader under the first is not abnormal, and under the second may be noise. */
  abnormal: 1.5,
  convincing: 2.3,
  /** An oddity this large is not called normal, even where it is seen to hurt nobody. */
  remarkable: 4,
  /** Where somebody is, a leader under this does not explain it. */
  explains: 0.8,
  /** The same, for a leader that the accounting gave little of the harm. */
  withoutShare: 3,
  /** Harm that only metrics show, with less gravity than this over the full length, needs a convincing leader. */
  slightSampledHarm: 0.4,
  /** A leader needs this many times the runner-up's score to be named alone. */
  clearLead: 1.2,
};
