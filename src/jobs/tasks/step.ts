import { presentEvidence } from '../../replay/evidence.js';
import { type Beat, followLead, narrate, nothingAnnounced } from '../../replay/narration.js';
import { openingOf } from '../../replay/opening.js';
import { draw } from '../../replay/pictures.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import { progressOf } from '../../replay/progress.js';
import type { Picture } from '../../store/message.js';
import type { Announced, Opening, Progress } from '../../store/replays.js';
import type { TaskContext } from '../task.js';

export interface StepInput extends Moment {
  cursor: number;
  /** What the thread has heard so far. Waiting tasks are stored with this name. */
  told: Announced | null;
  /** A game before its reveal. */
  neutral: boolean;
}

export interface StepOutput {
  progress: Progress;
  told: Announced;
  beats: (Beat & { picture?: Picture })[];
  /** From a game's first step only. */
  opening: Opening | null;
}

/** Moves a replay to a cursor, forwards or back, and works out what the thread should hear. */
export async function run(input: StepInput, { dataDir }: TaskContext): Promise<StepOutput> {
  const { neutral, cursor, dir, told: before } = input;
  const frame = await frameAt(dataDir, input);
  // Second, so that it plays on from the cursor and the baseline is read once.
  const opening =
    neutral && !before ? openingOf((await frameAt(dataDir, { dir })).snapshot, frame.incident.manifest.alert) : null;
  const { snapshot, incident } = frame;
  const rewound = before !== null && cursor < before.through;
  const leads = before?.leads.filter(({ at }) => at <= cursor) ?? [];
  const announced = { ...(before && !rewound ? before : nothingAnnounced()), leads };
  if (neutral) followLead(announced, snapshot);
  const news = (neutral ? presentEvidence : narrate)(announced, snapshot, incident.manifest);
  const beats: StepOutput['beats'] = [];
  // After a seek back, what came before the new cursor is old news. What comes after it will be told again.
  for (const beat of rewound ? [] : news) {
    beats.push({ ...beat, picture: beat.view && (await draw(dataDir, frame, beat.view, { neutral })) });
  }
  return { progress: progressOf(snapshot), told: announced, beats, opening };
}
