/** The background work: forgetting removed incidents, and everything to do with Jira. */
import { existsSync } from 'node:fs';
import { repeat } from '../../common/repeat.js';
import { exceptionSettings } from '../../exceptions/settings.js';
import { forgetSource, RECORDING, sourcePositions } from '../../exceptions/store/record.js';
import { Jira } from '../../exceptions/tickets/jira.js';
import { applyRule, noteRegressions } from '../../exceptions/tickets/ticket-rule.js';
import type { Bot } from '../feature.js';
import { isShippedRecording, scanTask } from './questions.js';
import { scanOf, scopeOf, unscanned } from './sources.js';
import { queueTicketWrites } from './ticket-sender.js';

const REVIEW_MS = 5 * 60_000;
/** No channel has this id, so it sees only what the whole workspace can. */
const NO_CHANNEL = 'none';

async function forgetRemoved(bot: Bot): Promise<void> {
  for (const source of (await sourcePositions(bot.db, bot.workspace)).keys()) {
    if (source !== RECORDING && !existsSync(source)) await forgetSource(bot.db, source);
  }
}

export async function startUpkeep(bot: Bot): Promise<() => Promise<void>> {
  const settings = exceptionSettings(bot).jira;
  const jira = settings && new Jira(settings);
  const everyone = { workspace: bot.workspace, channel: NO_CHANNEL };
  const queued = new Map<string, number>();
  const reviewer = repeat('review exceptions', REVIEW_MS, bot.log, async () => {
    await forgetRemoved(bot);
    if (!jira) return;
    // Nothing private or made up goes to Jira unless a person asks for it.
    const entries = (await bot.catalogue.list(everyone)).entries.filter(
      (entry) => !entry.manifest.synthetic && !isShippedRecording(entry),
    );
    const waiting = (await unscanned(bot, entries)).filter(({ dir, position }) => queued.get(dir) !== position);
    if (waiting.length > 0) await bot.run(scanTask, scanOf(bot, waiting), everyone);
    for (const { dir, position } of waiting) queued.set(dir, position);
    const scope = scopeOf(bot, entries, true);
    if (settings.rule) await applyRule(bot.db, scope, settings.rule, Date.now());
    await queueTicketWrites(bot);
    await noteRegressions(bot.db, scope, jira, Date.now());
    await queueTicketWrites(bot);
  });
  reviewer.wake();
  return reviewer.stop;
}
