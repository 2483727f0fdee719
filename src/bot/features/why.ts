/** `why`: one service's score, taken apart. */
import { formatClock, formatValue } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import type { WhyInput, WhyOutput } from '../../jobs/tasks/why.js';
import type { Suspect } from '../../ranking/result.js';
import { type Block, notice, paragraph, plain, quotation, smallPrint } from '../blocks.js';
import type { Feature, Task } from '../feature.js';
import { beforeShowingAnswer, subjectOf } from '../incidents.js';
import { linkBlocks } from '../links.js';
import { dateline } from '../replay/beat-message.js';
import { unquoted } from '../verbs.js';

const LONGEST_FACT = 400;

const STATES: Record<Suspect['state'], string> = {
  abnormal: 'Its own evidence is strong',
  affected: 'It suffers, but something that it calls explains that',
  healthy: 'It looks healthy',
  'no-data': 'It has sent too little to judge',
};

function signed(value: number): string {
  return `${value < 0 ? '−' : '+'}${formatValue(Math.abs(value), '')}`;
}

function partName(part: string): string {
  return part.replaceAll('_', ' ');
}

/** Each part that counts, largest first, with the strongest fact behind it. */
function partBlocks({ parts, facts }: Suspect): Block[] {
  return Object.entries(parts)
    .filter(([, value]) => value !== 0)
    .sort(([, a], [, b]) => b - a)
    .flatMap(([part, value]): Block[] => {
      const fact = facts.find((each) => each.part === part);
      const heading = smallPrint(`*${signed(value)} ${partName(part)}*`, fact !== undefined && formatClock(fact.time));
      return fact ? [heading, { type: 'section', text: plain(fact.text, LONGEST_FACT) }] : [heading];
    });
}

function comparison({ suspect, rival, rank }: WhyOutput): string[] {
  if (!rival || rival.score === suspect.score) return [];
  const [ahead, behind] = rank === 1 ? [suspect, rival] : [rival, suspect];
  const gap = (part: string): number => ahead.parts[part] - behind.parts[part];
  const [widest] = Object.keys(suspect.parts).sort((a, b) => gap(b) - gap(a));
  const margin = formatValue(ahead.score - behind.score, '');
  const isPenalty = behind.parts[widest] < 0 && ahead.parts[widest] <= 0;
  const reason = isPenalty ? `because of ${behind.service}'s penalty for` : 'on';
  const standing = `It ${rank === 1 ? 'leads' : 'trails'} ${rival.service} by ${margin}`;
  return [`${standing}, most of all ${reason} ${partName(widest)}.`];
}

const whyTask: Task<WhyInput, WhyOutput> = {
  name: 'why',
  async done({ bot, input, place, output }) {
    await beforeShowingAnswer(bot, place, input.dir);
    const { suspect, rank, services, cursor } = output;
    const standing = `${suspect.service} ranks ${rank} of ${services}, with a score of ${formatValue(suspect.score, '')}.`;
    const state = `${STATES[suspect.state]}${suspect.since === null ? '' : `, since ${formatClock(suspect.since)}`}.`;
    const logLine = suspect.facts.slice(0, 3).find((fact) => fact.logLine)?.logLine;
    const blocks = [
      dateline('🧮', 'One score, taken apart', cursor),
      paragraph(standing, state, ...comparison(output)),
      ...partBlocks(suspect),
      ...(logLine ? [quotation(logLine)] : []),
      ...linkBlocks(bot, suspect),
    ];
    await bot.outbox.post(place, { text: notice(standing), blocks });
  },
};

export const feature: Feature = {
  mentions: {
    why: {
      usage: '[service]',
      help: "Take one service's score apart",
      async run(request) {
        const subject = await subjectOf(request);
        if (!subject) throw new InputError('Ask that in the thread of a replay, or one with an incident linked.');
        const service = unquoted(request.text.replace(/\?$/, ''));
        await request.run(whyTask, { ...subject, service });
      },
    },
  },
  tasks: [whyTask],
};
