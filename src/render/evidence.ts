/** One score taken apart: facts lead to parts, and parts to the service. */
import { counted, formatClock, formatList, formatScore, isVisibleScore } from '../common/format.js';
import type { Fact, Suspect } from '../ranking/result.js';
import { kindNote, partLabel, STATE_MEANINGS, stretchOf, verdictTitle } from '../snapshot/sentences.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { type Chart, chartOf, notice } from './chart.js';
import { lineHeight, Shapes } from './shapes.js';
import { clip, shorten, shortenWords, wrap } from './text.js';
import {
  ACCUSED,
  BODY,
  FAINT,
  INK,
  LINE,
  MUTED,
  PAPER,
  SMALL,
  STATES,
  STRONG,
  textOn,
  VERMILION,
  WIDTH,
} from './theme.js';

const MAX_FACTS = 6;
const MAX_FACTS_PER_PART = 2;
const MAX_CONTENDERS = 3;
const HEAD_HEIGHT = 50;
const TRUNK_X = 12;
const PART = { x: 28, height: 26, bar: 110 };
const CARD_X = 58;
const PADDING = 8;
const GAP = 8;
const LINK = { color: MUTED, width: 1.5 };
/** A part below this share of the largest changes nothing that a reader would act on. */
const VISIBLE_SHARE = 0.02;

interface Branch {
  part: string;
  value: number;
  facts: Fact[];
}

/** The largest parts, each with its strongest fact, and with a second while there is room. */
function branchesOf({ parts, facts }: Suspect, room: number): Branch[] {
  const bySize = Object.entries(parts).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const shown = bySize.filter(([, value]) => Math.abs(value) > Math.abs(bySize[0][1]) * VISIBLE_SHARE).slice(0, room);
  let spare = room - shown.length;
  return shown.map(([part, value]) => {
    const own = facts.filter((fact) => fact.part === part).slice(0, Math.min(MAX_FACTS_PER_PART, 1 + spare));
    spare -= Math.max(0, own.length - 1);
    return { part, value, facts: own };
  });
}

function signed(value: number): string {
  return `${value < 0 ? '−' : '+'}${formatScore(Math.abs(value))}`;
}

/** Returns the card's height. */
function drawCard(shapes: Shapes, fact: Fact, cursor: number, top: number): number {
  const { text, signal, related, instance } = fact;
  const [x, room] = [CARD_X + PADDING, WIDTH - CARD_X - 2 * PADDING];
  const others = related.some((service) => text.includes(service)) ? [] : related;
  const source = [
    `${signal}, ${stretchOf(fact, cursor)}`,
    instance && !text.includes(instance) && `on ${instance}`,
    others.length > 0 && `with ${formatList(others, 3)}`,
  ];
  const small = wrap(source.filter(Boolean).join(', '), room, SMALL, 2);
  const belowText = shapes.lines(x, top + 5, wrap(shorten(text, 200), room, BODY, 5), BODY);
  const height = shapes.lines(x, belowText, small, SMALL, { color: MUTED }) + 5 - top;
  shapes.box(CARD_X, top, WIDTH - CARD_X, height, PAPER, { color: LINE });
  return height;
}

/** Returns the y below the branch. */
function drawBranch(
  shapes: Shapes,
  { part, value, facts }: Branch,
  largest: number,
  cursor: number,
  top: number,
): number {
  const [middle, foot] = [top + PART.height / 2, top + PART.height];
  shapes.box(PART.x, top, WIDTH - PART.x, PART.height, FAINT);
  shapes.text(PART.x + PADDING, middle, `${signed(value)} ${partLabel(part)}`, STRONG);
  const length = Math.max(2, (PART.bar * Math.abs(value)) / largest);
  shapes.box(WIDTH - PADDING - PART.bar, middle - 5, length, 10, value < 0 ? INK : VERMILION);
  shapes.rule({ x: TRUNK_X, y: middle }, { x: PART.x, y: middle }, LINK);
  let y = foot + GAP / 2;
  for (const fact of facts) {
    const bend = { x: PART.x + 14, y: y + 22 };
    shapes.arrow([{ ...bend, x: CARD_X }, bend, { ...bend, y: foot + 8 }, { ...bend, y: foot }], LINK);
    y += drawCard(shapes, fact, cursor, y) + GAP / 2;
  }
  return y + GAP / 2;
}

/** Returns the y below the graph. */
function drawSuspect(
  shapes: Shapes,
  suspect: Suspect,
  { ranking, verdict, cursor }: Snapshot,
  room: number,
  top: number,
): number {
  const { service, score, state, since, facts } = suspect;
  const meaning = STATE_MEANINGS[state];
  const color = verdict.contenders.includes(service) ? ACCUSED : STATES[state].color;
  const style = { color: textOn(color) };
  const standing = `${ranking.indexOf(suspect) + 1} of ${ranking.length}, ${meaning}`;
  shapes.box(0, top, WIDTH, HEAD_HEIGHT, color, { color: LINE });
  shapes.text(12, top + 16, clip(service + kindNote(suspect), WIDTH - 140, STRONG), STRONG, style);
  const lasting = since === null ? '' : `, from ${formatClock(since)}`;
  shapes.text(12, top + 16 + lineHeight(BODY), clip(standing + lasting, WIDTH - 20, SMALL), SMALL, style);
  shapes.text(WIDTH - 12, top + 16, `score ${formatScore(score)}`, STRONG, { ...style, align: 'right' });

  const branches = branchesOf(suspect, room);
  let y = top + HEAD_HEIGHT + 12;
  if (branches.length === 0) return shapes.note(y, 'Nothing counts against this service.') + GAP;
  let trunkEnd = y;
  for (const branch of branches) {
    trunkEnd = y + PART.height / 2;
    y = drawBranch(shapes, branch, Math.abs(branches[0].value), cursor, y);
  }
  const trunk = [trunkEnd, top + HEAD_HEIGHT].map((end) => ({ x: TRUNK_X, y: end }));
  shapes.arrow(trunk, LINK);

  const remainder = score - branches.reduce((sum, { value }) => sum + value, 0);
  const unseen = facts.length - branches.flatMap((branch) => branch.facts).length;
  const rest = [
    Math.abs(remainder) >= 0.005 && `smaller parts worth ${signed(remainder)}`,
    unseen > 0 && counted(unseen, 'more fact'),
  ].filter(Boolean);
  return shapes.note(y, rest.length > 0 ? `Not shown: ${rest.join(' and ')}.` : '') + GAP;
}

/** The evidence on one service or, by default, on each contender. */
export function evidenceChart(snapshot: Snapshot, { service }: { service?: string }): Chart {
  const { ranking, verdict, cursor } = snapshot;
  const subtitle = `The facts behind the score at ${formatClock(cursor)} UTC`;
  const wanted = service === undefined ? verdict.contenders.slice(0, MAX_CONTENDERS) : [service];
  const suspects = ranking.filter((suspect) => wanted.includes(suspect.service));
  if (suspects.length === 0)
    return notice(verdictTitle(snapshot), subtitle, `No service stands accused. ${verdict.reason ?? ''}`);

  const shapes = new Shapes();
  let height = 0;
  for (const suspect of suspects)
    height = drawSuspect(shapes, suspect, snapshot, Math.ceil(MAX_FACTS / suspects.length), height) + 4;
  if (service === undefined) shapes.note(height, shortenWords(verdict.reason ?? ''));
  return chartOf({
    title:
      service === undefined
        ? verdictTitle(snapshot)
        : !isVisibleScore(suspects[0].score)
          ? `Nothing counts against ${service}`
          : `Why ${service} ranks ${ranking.indexOf(suspects[0]) + 1} of ${ranking.length}`,
    subtitle,
    description: suspects.flatMap(({ service: name, score, facts }) => [
      `Evidence graph of ${name}, which scores ${formatScore(score)}`,
      ...facts.slice(0, MAX_FACTS / suspects.length).map(({ text }) => text),
    ]),
    height,
    shapes,
  });
}
