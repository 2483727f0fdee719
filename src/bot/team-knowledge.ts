/** What the team already knows of a culprit: its runbook, its owner, and the likest incident that was confirmed. */
import { basename } from 'node:path';
import { formatMinute } from '../common/format.js';
import type { Entry, Viewer } from '../incident/catalogue.js';
import { shareInCommon, wordsOf } from '../ranking/diagnosis/likeness.js';
import type { Suspect } from '../ranking/result.js';
import { incidentsInUse } from '../replay/history.js';
import { webAddress } from '../snapshot/links.js';
import { serviceSettings, settingsOf } from '../snapshot/owners.js';
import { type Precedent, precedentsIn } from '../store/precedents.js';
import { type Block, code, escapeText, smallPrint, smallProse } from './blocks.js';
import type { Bot } from './feature.js';
import { beforeShowingAnswer } from './incidents.js';

type Culprit = Pick<Suspect, 'service' | 'since' | 'explanation'>;

const MAX_RUNBOOKS = 3;
const LONGEST_LINK = 800;
const LONGEST_RECOLLECTION = 900;

/** Above 0 for the same culprit, or for another with the same exception or query. More words in common make it more. */
function likeness({ service, explanation }: Culprit, { culprit, findings }: Precedent): number {
  const [now, then] = [explanation?.what ?? '', findings?.what ?? ''];
  const [quote] = now.match(/`[^`]{30,}`/) ?? [];
  const kinship = Number(culprit === service) + Number(quote !== undefined && then.includes(quote));
  return kinship > 0 ? kinship + shareInCommon(wordsOf(now), wordsOf(then)) : 0;
}

/** A thread's words stay in its channel, unless that channel is public and the incident came from it. */
async function mayQuote(bot: Bot, viewer: Viewer, { channel }: Precedent, entry: Entry): Promise<boolean> {
  if (channel === viewer.channel) return true;
  if (!entry.imported || entry.visibility !== 'workspace') return false;
  const origins = bot.catalogue.originsIn(viewer.workspace);
  const isOrigin = (await origins.channels()).get(basename(entry.dir))?.includes(channel) === true;
  return isOrigin && !(await origins.privateChannels()).includes(channel);
}

async function precedentBlocks(bot: Bot, viewer: Viewer, culprit: Culprit): Promise<Block[]> {
  const alike = (await precedentsIn(bot.db, viewer.workspace))
    .map((precedent) => ({ precedent, likeness: likeness(culprit, precedent) }))
    .filter((each) => each.likeness > 0)
    .sort((a, b) => b.likeness - a.likeness);
  if (alike.length === 0) return [];
  const visible = new Map((await bot.catalogue.list(viewer)).entries.map((entry) => [entry.dir, entry]));
  const isInGame = await incidentsInUse(bot.db, viewer, 'inGame');
  const since = culprit.since ?? Number.NaN;
  for (const { precedent } of alike) {
    const entry = visible.get(precedent.incidentDir);
    const isThisOne = entry && entry.manifest.start <= since && since <= entry.manifest.end;
    if (!entry || isThisOne || (await isInGame(entry.dir))) continue;
    await beforeShowingAnswer(bot, viewer, entry.dir);
    const { findings, fix } = precedent;
    const said = fix !== null && (await mayQuote(bot, viewer, precedent, entry)) && `The fix, from its thread: ${fix}`;
    const story = [findings?.what, said || findings?.remedy || 'How it was fixed is not on record.'];
    return [
      smallPrint(
        `*Most like* ${code(entry.name)}`,
        formatMinute(entry.manifest.start),
        `confirmed as ${code(precedent.culprit)}`,
      ),
      { type: 'context', elements: smallProse(story.filter(Boolean).join(' '), LONGEST_RECOLLECTION) },
    ];
  }
  return [];
}

/**
 * Blocks to follow a verdict in `viewer`'s channel. `runbooks` are those that its alerts gave. The link to a deploy comes
 * with the evidence, from `linkBlocks`. This may be called inside a transaction.
 */
export async function teamKnowledge(
  bot: Bot,
  viewer: Viewer,
  culprit: Culprit | undefined,
  runbooks: readonly string[] = [],
): Promise<Block[]> {
  const { owner, runbook } = culprit
    ? settingsOf(culprit.service, bot.config.section('services', serviceSettings))
    : {};
  const links = [...new Set([...runbooks, runbook].flatMap((url) => webAddress(url) ?? []))]
    .filter((url) => url.length <= LONGEST_LINK)
    .slice(0, MAX_RUNBOOKS)
    // Whoever sent the alert chose the address, so a reader is shown where it leads.
    .map((url) => `<${escapeText(url)}|Runbook at ${escapeText(new URL(url).hostname)}>`);
  // As code, a name such as @team pings nobody.
  const known = [...(culprit && owner ? [`Owner of ${code(culprit.service)}: ${code(owner)}`] : []), ...links];
  return [
    ...(known.length > 0 ? [smallPrint(...known)] : []),
    ...(culprit ? await precedentBlocks(bot, viewer, culprit) : []),
  ];
}
