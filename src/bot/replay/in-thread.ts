/** How a button or a mention gets at its thread's replay. */
import { InputError } from '../../common/input-error.js';
import { lockReplay, type Replay } from '../../store/replays.js';
import type { Request } from '../feature.js';
import { threadReplay } from '../incidents.js';

/** Runs `work` on the replay of the request's thread, as the request's commit, during which nobody else can change it. */
export function withThreadReplay<Result>(
  { bot, place, commit }: Request,
  work: (replay: Replay) => Promise<Result>,
): Promise<Result> {
  return commit(async () => {
    const found = await threadReplay(bot, place);
    const replay = found && (await lockReplay(bot.db, found.id));
    if (!replay) throw new InputError('That works in the thread of a replay. Start one with /faultline replay.');
    return work(replay);
  });
}
