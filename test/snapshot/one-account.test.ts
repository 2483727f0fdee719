/** Every output is drawn from one account. This holds them against each other, over every incident at several cursors. */
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { rankingText } from '../../src/cli/ranking-output.js';
import { formatClock, formatScore } from '../../src/common/format.js';
import { openIncident } from '../../src/incident/incident.js';
import { readLabels } from '../../src/incident/labels.js';
import { Playback } from '../../src/incident/playback.js';
import { readTracePair } from '../../src/incident/traces.js';
import { splitQuoted } from '../../src/ranking/wording.js';
import { SEVERITIES, severityOf } from '../../src/render/theme.js';
import { viewChart } from '../../src/render/views.js';
import { narrate, nothingAnnounced, verdictLines } from '../../src/replay/narration.js';
import { diagnosisLines } from '../../src/snapshot/sentences.js';
import { happeningsOf, troubled } from '../../src/snapshot/story.js';
import { summarize } from '../../src/summary/summarize.js';
import { ROOT, shared } from '../support/paths.js';
import '../support/slow.js';

const inside = (root) =>
  readdirSync(root, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? join(root, entry.name) : []));
const shipped = inside(join(ROOT, 'incidents'));
const real = [shared('field'), shared('incidents')].flatMap((root) => (root ? inside(root) : []));

const RAW = /\{[^}]*:[^}]*\}|<\*>|_(?:p\d\d|count|total|bytes|seconds)\b|duration count|v8 ?js|NaN|undefined|Infinity/;
const SECOND = 1000;

/** Without what it quotes from the telemetry. */
const ownWords = (text) => text.replace(/`[^`]*`|"[^"]*"| in \S+ \([^)]*\)/g, '');
const timesNamed = (sentence, name) =>
  sentence.split(/[\s,;]+/).filter((word) => word.replace(/(?:'s?|[.:])$/, '') === name).length;
const factsOf = ({ facts, harm, explanation }) => [...facts, ...(harm ? [harm] : []), ...(explanation?.facts ?? [])];

function checkWords(snapshot, fault) {
  const { ranking, heatmap, verdict } = snapshot;
  const lines = [...verdictLines(snapshot), verdict.summary];
  for (const text of [...lines, ...ranking.slice(0, 3).flatMap((each) => factsOf(each).map((fact) => fact.text))]) {
    if (RAW.test(ownWords(text))) fault(`raw words in: ${text}`);
    if (splitQuoted(text).some((part) => part.includes('`'))) fault(`a backtick would show in: ${text}`);
  }
  for (const { measure } of heatmap.rows) if (/duration count|v8 ?js|_p\d\d/.test(measure)) fault(`raw: ${measure}`);
  for (const sentence of lines.flatMap((line) => ownWords(line).split(/\. /)))
    for (const { service } of troubled(snapshot))
      if (timesNamed(sentence, service) > 2) fault(`${service} three times in: ${sentence}`);
  if (new Set(lines).size < lines.length && snapshot.diagnosis) fault('a line is repeated');
}

function checkTimes(snapshot, fault) {
  const { ranking, heatmap, cursor, impact } = snapshot;
  for (const suspect of troubled(snapshot)) {
    for (const fact of factsOf(suspect))
      if (fact.time > cursor || (fact.until ?? cursor) < fact.time) fault(`impossible stretch for: ${fact.text}`);
    // The row and the fact are worked out apart, so the figure must lie among the row's values in its stretch.
    const row = heatmap.rows.find(({ service }) => service === suspect.service);
    const same = factsOf(suspect).filter(({ measure, usual }) => measure === row?.measure && usual === row.usual);
    for (const { time, until, value, text } of same) {
      const column = (at) => Math.max(0, Math.floor((at - heatmap.start) / heatmap.windowMs));
      const then = row.values.slice(column(time), column(until ?? cursor) + 1).filter((cell) => cell !== null);
      if (then.length > 2 && (value > 1.25 * Math.max(...then) || value < 0.8 * Math.min(...then)))
        fault(`not so at that time: ${text}`);
    }
  }
  const { telling } = happeningsOf(snapshot);
  for (const { time, headline, detail, fact, kind } of telling) {
    if (/usually/.test(headline)) fault(`a figure is pinned to a moment: ${headline}`);
    if (fact && kind !== 'recovery' && !detail.includes(`(${formatClock(kind === 'impact' ? time : fact.time)}`))
      fault(`undated: ${detail}`);
  }
  const stillHurt = impact?.recoveredAt && ranking[0].state === 'abnormal' && ranking[0].harm?.until === null;
  if (stillHurt && ranking[0].harm.usual !== null && ranking[0].harm.value > 3 * ranking[0].harm.usual)
    fault(`recovered, but: ${ranking[0].harm.text}`);
}

/** Whoever is said to have gone wrong has a row that strays or goes blank from then on. A host has no row. */
function checkRows(snapshot, fault) {
  const { rows, start, windowMs } = snapshot.heatmap;
  for (const { service, since, facts } of troubled(snapshot)) {
    const row = rows.find((each) => each.service === service);
    const then = row?.deviations.slice(Math.max(0, Math.floor((since - start) / windowMs)));
    const isSilent = facts.some(({ part }) => part === 'silence') && then?.includes(null);
    if (row && !isSilent && !then.some((deviation) => severityOf(deviation ?? 0) !== SEVERITIES[0]))
      fault(`${service} went wrong, but its row of ${row.measure} is calm`);
  }
}

function checkAgreement(snapshot, manifest, fault) {
  const { verdict, ranking, diagnosis, impact, calls } = snapshot;
  const names = troubled(snapshot).map(({ service }) => service);
  const accused = ranking.filter(({ state }) => state === 'abnormal').map(({ service }) => service);
  if (String(accused.toSorted()) !== String(verdict.contenders.toSorted())) fault('the states accuse others');
  if ((diagnosis === null) !== (accused.length === 0)) fault('a diagnosis with nobody named, or the reverse');
  if (impact && !names.includes(impact.service)) fault(`the impact is at ${impact.service}, which is healthy`);
  if (impact && verdict.kind === 'nothing-abnormal') fault('an impact, but nothing is abnormal');
  if (accused.length === 0) return;

  const text = rankingText('', snapshot, false);
  const summary = summarize({ telemetry: { ...manifest, snapshot } });
  const charts = Object.fromEntries(
    ['heatmap', 'scores', 'map', 'timeline', 'evidence'].map((view) => [view, viewChart(view, snapshot)]),
  );
  for (const line of diagnosisLines(snapshot)) if (!text.includes(line)) fault(`rank lacks: ${line}`);
  if (!summary.cause.text.startsWith(diagnosis.what.slice(0, 200))) fault('the postmortem has another cause');
  if (!summary.impact.text.startsWith(diagnosis.harm.slice(0, 200))) fault('the postmortem has other harm');
  for (const [view, { title }] of Object.entries(charts))
    if (!title.includes(accused[0].slice(0, 20))) fault(`the ${view} is titled: ${title}`);
  const score = formatScore(ranking[0].score);
  for (const shown of [text, charts.scores.altText, charts.evidence.altText])
    if (!shown.includes(score)) fault(`no score of ${score}`);
  for (const { service, explanation } of ranking.slice(0, 1))
    if (!(explanation?.facts.length > 0)) fault(`the diagnosis of ${service} rests on nothing`);

  if (verdict.kind !== 'culprit') return;
  const isAlone = verdict.reason === 'No other service went wrong.';
  if (isAlone !== (names.length === accused.length) || isAlone === /other services? went/.test(charts.map.title))
    fault(`"${verdict.reason}" against "${charts.map.title}"`);
  if (isAlone && /suffered/.test(text)) fault('somebody suffered, and no other service went wrong');
  for (const { part, related, text } of ranking.flatMap(({ facts }) => facts))
    if (part === 'downstream' && related.some((name) => !names.includes(name))) fault(`healthy, but: ${text}`);
  const above = new Set(accused);
  for (const name of above) for (const { caller, callee } of calls) if (callee === name) above.add(caller);
  const [, dependants = ''] = /^(.*) suffered too/.exec(verdict.reason) ?? [];
  const hasOwnCalls = ranking.every(({ state, kind }) => state !== 'abnormal' || kind !== 'host');
  for (const name of names)
    if (hasOwnCalls && timesNamed(dependants, name) > 0 && !above.has(name)) fault(`${name} depends on no culprit`);
  if (calls.length === 0 && /callee/.test(JSON.stringify(charts.map.spec))) fault('the map speaks of unknown calls');
}

async function checkWaterfall(incident, snapshot, fault) {
  const { verdict, ranking } = snapshot;
  if (verdict.kind !== 'culprit' || !snapshot.signals.present.includes('spans')) return;
  const traces = await readTracePair(incident, snapshot);
  const { title } = viewChart('waterfall', snapshot, { traces });
  const isNamed = ({ service }) => timesNamed(title.replace(/step: .*/, ''), service) > 0;
  // Time that is lost on a call is lost between two.
  const named = ranking.filter(isNamed).slice(0, title.includes('lost between') ? 1 : undefined);
  if (named.length !== 1 || named[0].state !== 'abnormal') fault(`the waterfall is titled: ${title}`);
  const ended = Math.max(...(traces?.trace.spans ?? []).map(({ start, durationMs }) => start + durationMs));
  if (traces && ended < (named[0]?.since ?? 0) - SECOND) fault('the trace is from before the fault');
}

async function faultsIn(dir, stops) {
  const incident = await openIncident(dir);
  const { manifest } = incident;
  const playback = await Playback.open(incident);
  const announced = nothingAnnounced();
  const faults = [];
  let snapshot = playback.snapshot();
  const fault = (what) => faults.push(`${formatClock(snapshot.cursor)} ${what}`);
  for (let stop = 1; stop <= stops; stop++) {
    await playback.advanceTo(manifest.start + ((manifest.end - manifest.start) * stop) / stops);
    snapshot = playback.snapshot();
    checkWords(snapshot, fault);
    checkTimes(snapshot, fault);
    checkRows(snapshot, fault);
    checkAgreement(snapshot, manifest, fault);
    for (const { at, lines } of narrate(announced, snapshot, manifest))
      if (/usually/.test(lines.join()) && at !== snapshot.cursor) fault(`backdated: ${lines[0]}`);
  }
  await checkWaterfall(incident, snapshot, fault);
  return { faults, snapshot };
}

test.each(shipped.map((dir) => [basename(dir), dir]))('%s tells one story at twelve cursors', async (_, dir) => {
  expect((await faultsIn(dir, 12)).faults).toEqual([]);
});

test.each(real.map((dir) => [basename(dir), dir]))('%s tells one story at four cursors', async (_, dir) => {
  expect((await faultsIn(dir, 4)).faults).toEqual([]);
});

test('a replay draws its last heatmap once, also when that step finds the first anomaly', async () => {
  const incident = await openIncident(join(ROOT, 'incidents', 'guided'));
  const playback = await Playback.open(incident);
  await playback.advanceTo(incident.manifest.end);
  const drawnBy = (announced) =>
    narrate(announced, playback.snapshot(), incident.manifest).flatMap(({ kind, view }) =>
      view === 'heatmap' ? kind : [],
    );
  expect(drawnBy(nothingAnnounced())).toEqual(['anomaly']);
  expect(drawnBy({ ...nothingAnnounced(), anomaly: true })).toEqual(['end']);
});

describe('against what is known to have happened', () => {
  const atEnd = async (name) => (await faultsIn(join(ROOT, 'incidents', name), 1)).snapshot;

  test.each([
    ['oak', '/checkout'],
    ['larch', '/products'],
    ['birch', '/cart'],
  ])('the impact of %s is on %s, and not before the fault', async (name, route) => {
    const [{ impact }, { onset }] = [await atEnd(name), await readLabels(join(ROOT, 'incidents', name))];
    expect(impact.text).toContain(route);
    expect(impact.since).toBeGreaterThan(onset - SECOND);
  });

  test('guided has its failures in its impact, and its culprit strays first in a row with no gap', async () => {
    const { impact, heatmap, ranking } = await atEnd('guided');
    expect(impact.text).toMatch(/1[01](\.\d)?% of .* failed/);
    const strays = ({ deviations }) => deviations.findIndex((deviation) => deviation >= 6);
    const [culprit, ...victims] = ranking
      .slice(0, 4)
      .map(({ service }) => heatmap.rows.find((row) => row.service === service));
    expect(culprit.values.slice(0, 40_000 / heatmap.windowMs)).not.toContain(null);
    expect(strays(culprit)).toBeLessThanOrEqual(Math.min(...victims.map(strays)));
    expect(strays(culprit)).toBeGreaterThan(0);
  });

  test("walnut's payments is healthy, since only a p99 of a few requests wavered there", async () => {
    expect((await atEnd('walnut')).ranking.find(({ service }) => service === 'payments').state).toBe('healthy');
  });

  test('puffin has not recovered', async () => {
    expect((await atEnd('puffin')).impact.recoveredAt).toBeNull();
  });
});
