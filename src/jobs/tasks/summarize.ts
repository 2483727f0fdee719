import type { Attachment, Picture } from '../../store/message.js';
import { summaryMarkdown } from '../../summary/markdown.js';
import type { Confirmation, Summary, Thread } from '../../summary/model.js';
import { summarize } from '../../summary/summarize.js';
import { draw } from '../pictures.js';
import { type Moment, sight } from '../playbacks.js';
import type { TaskContext } from '../task.js';

export interface SummarizeInput {
  thread: Thread;
  moment?: Moment;
  confirmation?: Confirmation;
}

export interface SummarizeOutput {
  summary: Summary;
  postmortem: Attachment;
  picture?: Picture;
}

export async function run(input: SummarizeInput, { dataDir, attach }: TaskContext): Promise<SummarizeOutput> {
  const { thread, moment, confirmation } = input;
  const sighting = moment && (await sight(dataDir, moment));
  const telemetry = sighting && { ...sighting.incident.manifest, snapshot: sighting.snapshot };
  const summary = summarize({ thread, telemetry, confirmation });
  return {
    summary,
    postmortem: await attach('postmortem.md', summaryMarkdown(summary), 'Postmortem'),
    picture: sighting && (await draw(dataDir, sighting, 'heatmap')),
  };
}
