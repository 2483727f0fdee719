/** Joins the queue to the features: runs the tasks that a bot does itself, and hands each result to its task. */
import type { Processor } from 'bullmq';
import type { Commit } from '../jobs/dispatcher.js';
import { type JobData, outcomeOf } from '../jobs/task.js';
import { sentence } from './blocks.js';
import type { AnyTask, Bot, BotTask } from './feature.js';
import { withoutServerPaths } from './server-paths.js';

function taskNamed({ features }: Bot, name: string): AnyTask<unknown> | undefined {
  return features.flatMap(({ tasks = [] }) => tasks as AnyTask<unknown>[]).find((task) => task.name === name);
}

export function botTaskProcessor(bot: Bot): Processor<JobData> {
  return ({ name, data: { input, place }, attemptsMade, opts: { attempts = 1 } }) => {
    const { work } = taskNamed(bot, name) as BotTask<unknown, unknown>;
    return outcomeOf(() => work({ bot, place, input: JSON.parse(input), isLastTry: attemptsMade + 1 >= attempts }));
  };
}

export function commitFor(bot: Bot): Commit {
  return async ({ name, input, place }, outcome) => {
    const task = taskNamed(bot, name);
    if (!task) return bot.log.error({ task: name }, 'No feature lists this task, so its result is dropped');
    if ('output' in outcome) return void (await task.done({ bot, input, place, output: outcome.output }));
    const reason = withoutServerPaths(bot, outcome.refused);
    await (task.failed ? task.failed({ bot, input, place, reason }) : bot.outbox.post(place, sentence(reason)));
  };
}
