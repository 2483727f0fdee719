import { expect, test } from 'vitest';
import type { Feature } from '../../src/bot/feature.js';
import { loadFeatures } from '../../src/bot/feature-list.js';
import { runVerb } from '../../src/bot/verbs.js';

const real = await loadFeatures();

/** The real verbs, each of which only says what it was given. */
async function understood(text: string) {
  const heard: string[] = [];
  const echoing = (verbs: Feature['commands'] = {}) =>
    Object.fromEntries(
      Object.entries(verbs).map(([name, verb]) => [
        name,
        { ...verb, run: async (request: any) => void heard.push(`${name}: ${request.text}`.trim()) },
      ]),
    );
  const features = real.map(({ commands, mentions }) => ({ commands: echoing(commands), mentions: echoing(mentions) }));
  const catalogue = { has: async (_: unknown, name: string) => name === 'the big one' };
  const request: any = { bot: { features, catalogue }, text, files: [] };
  return runVerb(request, 'mention').then(
    () => heard.join(),
    (error) => error.message,
  );
}

test.each([
  ['can you summarize this?', 'summarize:'],
  ['please summarize', 'summarize:'],
  ['summarize cedar please', 'summarize: cedar'],
  ['Hey, could you please summarise this thread for us? Thanks! :pray:', 'summarise:'],
  ["I'd like a summary of the cedar incident", 'summary: cedar'],
  ['write up the postmortem', 'postmortem:'],
  ['sum this up pls', 'summarize:'],
  ['tl;dr?', 'summarize:'],
  ['the culprit is search', 'culprit: search'],
  ['The culprit was the search service.', 'culprit: search'],
  ['search is the culprit', 'culprit: search'],
  ['can you set the culprit to `search`?', 'culprit: `search`'],
  ['the culprit is search?', 'why: search'],
  ['is search the culprit?', 'why: search'],
  ['is the root cause search?', 'why: search'],
  ['what’s the root cause?', 'rank:'],
  ['what broke in oak?', 'rank: oak'],
  ['link to cedar', 'link: cedar'],
  ['link this thread with cedar, thanks', 'link: cedar'],
  ['back', 'back:'],
  ['go back 30 seconds', 'back: 30 seconds'],
  ['rewind', 'back:'],
  ['fast-forward 1m', 'ahead: 1m'],
  ['go ahead', 'ahead:'],
  ['go ahead and pause', 'pause:'],
  ['jump to the end', 'seek: end'],
  ['speed up!', 'faster:'],
  ['set the speed to 30x', 'speed: 30x'],
  ['stop the replay', 'stop:'],
  ['stop watching', 'watch: off'],
  ['keep going', 'resume:'],
  ['play it again', 'restart:'],
  ['reveal', 'reveal:'],
  ['show us the answer', 'reveal:'],
  ['show me the heatmap for oak 🙏', 'heatmap: oak'],
  ["let's play a game", 'game:'],
  ['play oak 30x', 'replay: oak 30x'],
  ['replay the last 20m', 'replay last: 20m'],
  ['replay the big one', 'replay: the big one'],
  ['list all the incidents', 'list:'],
  ['give me a hint', 'hint:'],
  ['`status`', 'status:'],
  ['schedule friday 3 p.m.', 'schedule: friday 3 p.m.'],
  ['please sql select 1 as "it"\n-- please', 'sql: select 1 as "it"\n-- please'],
  ['logs the pool is full now', 'logs: the pool is full now'],
  ['would you mind summarizing this thread?', 'summarize:'],
  ['generate a quick post-mortem for incident cedar', 'summarize: cedar'],
  ['this is about cedar', 'link: cedar'],
  ['mark search as the culprit', 'culprit: search'],
  ["why do you think it's search?", 'why: search'],
  ['hold on, back up', 'back:'],
  ['a bit faster', 'faster:'],
  ['go 5x', 'speed: 5x'],
  ['can we see the service map?', 'map:'],
  ['any exceptions in cart?', 'exceptions: cart'],
  ['write this up', 'summarize:'],
  ['actually the culprit is cart', 'culprit: cart'],
  ['replay oak at 30x', 'replay: oak 30x'],
  ['can you reveal the answer now?', 'reveal:'],
  ['hi!', 'help:'],
  ['what can you do?', 'help:'],
])('%s is %s', async (text, expected) => {
  expect(await understood(text)).toBe(expected);
});

test.each([
  ["don't stop", "To use|I don't know"],
  ['please do not reveal', 'To use reveal'],
  ['maybe the culprit is search', 'To use culprit'],
  ['I think search is the culprit', 'To use culprit'],
  ['pause oak', 'I did nothing.*"oak" means after pause'],
  ['stop at 90s', 'I did nothing.*"90s"'],
  ['reveal in five minutes', 'I did nothing'],
  ['leaderboard for last week', 'I did nothing.*"last week"'],
  ['it was a long night', 'did nothing. /faultline help'],
  ['can you sumarize', '"sumarize". Did you mean summarize'],
])('%s does nothing, and says so', async (text, expected) => {
  expect(await understood(text)).toMatch(new RegExp(`^(?!\\w+:).*(${expected})`));
});

test.each(['please ', ' ', 'the ', '?', ':a', 'is '])('40,000 characters of %j are answered', async (piece) => {
  const long = piece.repeat(40_000 / piece.length);
  expect(await understood(`${long}x`)).toContain("I don't know");
  expect(await understood(`pause ${long}x`)).toContain('I did nothing');
});
