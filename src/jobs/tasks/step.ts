import { presentEvidence } from '../../replay/evidence.js';
import { type Beat, followLead, narrate, nothingAnnounced } from '../../replay/narration.js';
import { draw } from '../../replay/pictures.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import { progressOf } from '../../replay/progress.js';
import type { Picture } from '../../store/message.js';
import type { Announced, Opening, Progress } from '../../store/replays.js';
import type { TaskContext } from '../task.js';

export interface StepInput extends Moment {
  cursor: number;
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

async function openingOf(dataDir: string, dir: string): Promise<Opening> {
  const { ranking, impact } = (await frameAt(dataDir, { dir })).snapshot;
  const services = ranking.map(({ service }) => service).sort((a, b) => a.localeCompare(b, 'en'));
  return { services, symptom: impact?.fact.text ?? null };
}

/** Moves a replay to a cursor, forwards or back, and works out what the thread should hear. */
export async function run(input: StepInput, { dataDir }: TaskContext): Promise<StepOutput> {
  const { neutral, cursor, dir } = input;
  const frame = await frameAt(dataDir, input);
  // Second, so that it plays on from the cursor and the baseline is read once.
  const opening = neutral && !input.told ? await openingOf(dataDir, dir) : null;
  const { snapshot, incident } = frame;
  const rewound = input.told !== null && cursor < input.told.through;
  const leads = input.told?.leads.filter(({ at }) => at <= cursor) ?? [];
  const told = { ...(input.told && !rewound ? input.told : nothingAnnounced()), leads };
  if (neutral) followLead(told, snapshot);
  const news = (neutral ? presentEvidence : narrate)(told, snapshot, incident.manifest);
  const beats: StepOutput['beats'] = [];
  // After a seek back, what came before the new cursor is old news. What comes after it will be told again.
  for (const beat of rewound ? [] : news) {
    beats.push({ ...beat, picture: beat.view && (await draw(dataDir, frame, beat.view, { neutral })) });
  }
  return { progress: progressOf(snapshot), told, beats, opening };
}
