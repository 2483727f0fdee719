import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { escapeText, unescapeText } from '../../src/bot/blocks.js';
import { writeLabels } from '../../src/incident/labels.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import { optionsOf } from '../../src/practice/block-kit.js';
import { USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { controlsIn } from '../../src/practice/people.js';
import { VIEW_NAMES } from '../../src/render/view-names.js';
import { ask, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';

const NASTY = '<!channel> <@U0OWNER> <script>alert(1)</script> <https://example.test|x> @here `*_&';
const START = Date.UTC(2026, 0, 1);
const nameOf = (index: number) => `${NASTY}${'&<'.repeat(60)}`.slice(0, 197) + String(index).padStart(3, '0');
const CULPRIT = nameOf(149);

/** 150 services with 200-character names, of which the last breaks after a wave of deploys. */
async function writeHostile(dir: string) {
  const writer = await IncidentWriter.create(dir);
  for (let index = 0; index < 150; index++) {
    const service = nameOf(index);
    writer.add('deployments', { time: START + 70_000, service, version: NASTY, author: NASTY });
    for (let second = 0; second <= 120; second++) {
      const broken = second > 80 ? (service === CULPRIT ? 900 : index % 3 === 0 ? 15 : 0) : 0;
      const time = START + second * 1000;
      writer.add('metrics', {
        time,
        service,
        name: `cpu ${NASTY}`,
        value: 10 + ((second * 7 + index) % 5) / 5 + broken,
      });
      if (service !== CULPRIT) continue;
      writer.add('logs', {
        time,
        service,
        level: broken ? 'error' : 'info',
        message: broken ? `failed \`\`\` ${NASTY.repeat(200)}` : 'fine',
      });
    }
  }
  await writer.commit({
    title: NASTY.repeat(9),
    alert: NASTY.repeat(90),
    guide: [{ at: START + 1000, text: NASTY.repeat(90) }],
  });
  await writeLabels(dir, { culprits: [CULPRIT], fault: NASTY });
}

test('150 services with hostile names give valid messages in which text stays text', async () => {
  const dir = join(scratch(), 'hostile<!here>');
  await writeHostile(dir);
  const { slack, stop } = await serveHere({ incidents: [dir] });
  onTestFinished(stop);

  const game = await ask(slack, 'game hostile<!here>');
  await slack.waitFor(() => textOf(slack.current(game)).includes('Playing'));
  slack.post('@faultline seek 120s', { thread: game.ts });
  await slack.waitForMessage('Last guesses', { thread: game.ts });
  const menus = slack.replies(game).filter((reply) => controlsIn(reply).length > 0);
  const labels = menus
    .flatMap((reply) => controlsIn(reply).flatMap(({ control }) => optionsOf(control)))
    .map(({ text }) => text.text);
  expect(new Set(labels).size).toBe(150);
  await slack.click(game, 'hint');
  await slack.choose(menus.at(-1)!, /149$/);
  await slack.waitForMessage('Your guess is');
  slack.react(game, 'mag');
  expect(textOf(await slack.waitForMessage('The culprit was', { thread: game.ts }))).toContain(
    `✅ <@${USERS.onCall}> said`,
  );

  const root = await ask(slack, 'replay hostile<!here> 50x');
  await slack.waitForMessage("The engine's verdict", { thread: root.ts });
  for (const verb of [...VIEW_NAMES, 'why', `why ${NASTY.replace('@here', '')}`, 'rank']) {
    const after = slack.post(`@faultline ${verb}`, { thread: root.ts }).ts;
    await slack.waitForMessage(Boolean, { after });
  }
  for (const command of ['list', 'replay', `replay ${NASTY.repeat(99)}`, NASTY]) await ask(slack, command);

  expect(slack.calls.filter(({ outcome }) => outcome !== 'ok')).toEqual([]);
  const richTexts: string[] = [];
  const sent = JSON.stringify(
    slack.calls.map(({ args }) => args),
    (_, value) => (value?.type === 'text' ? richTexts.push(value.text) : value),
  );
  expect(richTexts.join('')).toContain('<script>');
  expect(richTexts.join('')).not.toMatch(/<[!@#]|<https/);
  expect(sent).toContain('&lt;!channel&gt;');
  expect(sent).not.toContain('went wrong on our side');
  expect(sent.replaceAll(`<@${USERS.onCall}>`, '')).not.toMatch(/[<>]/);
  expect(slack.calls.filter(({ args }) => String(args.text).includes('@here'))).toEqual([]);
});

test('escaping fits its limit, never cuts an entity or a character, and reads back', () => {
  const text = fc.string({ unit: fc.constantFrom('&', '<', '>', 'a', ';', '🔥', 'amp') });
  fc.assert(
    fc.property(text, fc.integer({ min: 2, max: 30 }), (original, most) => {
      const escaped = escapeText(original, most);
      expect(escaped.length).toBeLessThanOrEqual(most);
      expect(escaped).not.toMatch(/[<>\p{Cs}]|&(?!amp;|lt;|gt;)/u);
      expect(original.startsWith(unescapeText(escaped).replace(/…$/, ''))).toBe(true);
    }),
  );
});
