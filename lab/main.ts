/** `npm run lab`: the shop, the bot watching it, and a prompt to break it from. */
import { createInterface } from 'node:readline';
import { Command } from 'commander';
import { wholeNumber } from '../src/cli/whole-number.js';
import { InputError } from '../src/common/input-error.js';
import type { Practice } from '../src/practice/server.js';
import { runLab } from './bot.js';
import { HELP, Operator } from './commands.js';
import { describeMissing } from './faults.js';
import { findInstalled } from './installed.js';
import { Shop } from './shop.js';

const CHORE_MS = 120_000;

const { port } = new Command('npm run lab --')
  .description('run a small shop, with the bot watching it, and break it')
  .option('--port <n>', 'for the practice channel and the recorder', wholeNumber(0, 65_535), 3000)
  .parse()
  .opts<{ port: number }>();

const installed = findInstalled();
console.log('Starting the bot and the shop…');
await runLab(port, async ({ url, practice }, shutdown) => {
  const shop = await Shop.open(url, installed);
  shutdown.add(() => shop.close());
  const operator = new Operator(shop);
  const chores = setInterval(() => operator.doChore().catch(console.error), CHORE_MS);
  shutdown.add(() => clearInterval(chores));
  const slack = (practice as Practice).drive();
  await slack.connected();
  await slack.command('/faultline watch');
  await slack.waitForMessage('Watching');
  console.log(['', HELP, '', ...describeMissing(installed)].join('\n'));
  console.log(`The shop is open, and the bot is watching at ${url}`);
  console.log('Open it, give the bot a minute to learn what is normal, and break something.\n');

  // Ctrl-C and Ctrl-D close it too.
  const prompt = createInterface({ input: process.stdin, output: process.stdout, prompt: 'lab> ' });
  prompt.prompt();
  for await (const line of prompt) {
    if (/^\s*(quit|exit)\s*$/i.test(line)) break;
    try {
      if (line.trim()) console.log(await operator.obey(line));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      console.log(error.message);
    }
    prompt.prompt();
  }
});
