/** Writes a postmortem from a thread that has been read and from its incident's telemetry. */
import { formatList } from '../../common/format.js';
import { redact } from '../../common/redact.js';
import { draw } from '../../replay/pictures.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import type { LinkTemplates } from '../../snapshot/links.js';
import type { Attachment, Picture } from '../../store/message.js';
import { summaryMarkdown } from '../../summary/markdown.js';
import type { Confirmation, Summary, Thread } from '../../summary/model.js';
import { summarize } from '../../summary/summarize.js';
import type { TaskContext } from '../task.js';
import { revealedCulprits } from './reveal.js';

export interface SummarizeInput {
  thread: Thread;
  moment?: Moment;
  confirmation?: Confirmation;
  /** The thread is a replay's, and has been shown the answer. */
  revealed: boolean;
  links: LinkTemplates;
}

export interface SummarizeOutput {
  summary: Summary;
  postmortem: Attachment;
  picture?: Picture;
}

/** What the reveal told the thread, which a summary under it must not contradict. */
async function revealedAnswer({ dir }: Moment): Promise<Confirmation | undefined> {
  const culprits = await revealedCulprits(dir);
  const others = culprits.length > 1 ? `, which also names ${formatList(culprits.slice(1))}` : '';
  return culprits.length > 0
    ? { service: culprits[0], by: `the incident’s recorded answer${others}`, url: null }
    : undefined;
}

export async function run(input: SummarizeInput, context: TaskContext): Promise<SummarizeOutput> {
  const { moment, revealed, links } = input;
  // People paste secrets into an incident's thread, and a postmortem is passed around.
  const messages = input.thread.messages.map((message) => ({ ...message, text: redact(message.text) }));
  const { dataDir, attach } = context;
  const confirmation = input.confirmation ?? (moment && revealed ? await revealedAnswer(moment) : undefined);
  const frame = moment && (await frameAt(dataDir, moment));
  const telemetry = frame && { ...frame.incident.manifest, snapshot: frame.snapshot, links };
  const summary = summarize({ thread: { ...input.thread, messages }, telemetry, confirmation });
  // The chart's title is the engine's verdict, which would only confuse beside another answer.
  const isOverruled = confirmation && !frame?.snapshot.verdict.contenders.includes(confirmation.service);
  return {
    summary,
    postmortem: await attach('postmortem.md', summaryMarkdown(summary), 'Postmortem'),
    picture: frame && !isOverruled ? await draw(dataDir, frame, 'heatmap') : undefined,
  };
}
