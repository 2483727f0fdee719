/** What the report shows at each stop of its slider. */
import { counted, formatClock, formatDuration, formatScore } from '../../common/format.js';
import type { Suspect } from '../../ranking/result.js';
import { datedFact, diagnosisLines, kindNote } from '../../snapshot/sentences.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { signOf } from '../../snapshot/story.js';
import { specToSvg } from '../image.js';
import { shorten } from '../text.js';
import type { ViewName } from '../view-names.js';
import { viewChart } from '../views.js';
import { type Html, html, withCode } from './html.js';

const MAX_SUSPECTS = 8;

/** As an image, an SVG can run no script and its ids cannot clash with another's. */
async function figure(view: ViewName, snapshot: Snapshot, incident?: string): Promise<Html> {
  const { spec, altText } = viewChart(view, snapshot, { incident });
  const source = `data:image/svg+xml;base64,${Buffer.from(await specToSvg(spec)).toString('base64')}`;
  return html`<img class="${view}" alt="${altText}" src="${source}">`;
}

function evidenceOn(suspect: Suspect, cursor: number): Html {
  const fact = signOf(suspect);
  return withCode(fact ? shorten(datedFact(fact, cursor), 240) : '');
}

function rankingTable({ ranking, cursor }: Snapshot): Html {
  const shown = ranking.slice(0, MAX_SUSPECTS);
  const best = Math.max(1, ...shown.map(({ score }) => score));
  const rows = shown.map(
    ({ service, kind, score, state }, index) => html`<tr>
<td>${index + 1}</td><th scope="row">${shorten(service, 60)}${kindNote({ kind })}</th>
<td class="score"><meter max="${best}" value="${Math.max(0, score)}"></meter> ${formatScore(score)}</td>
<td><span class="state ${state}">${state.replace('-', ' ')}</span></td><td class="fact">${evidenceOn(shown[index], cursor)}</td></tr>`,
  );
  const rest = ranking.length - shown.length;
  return html`<table class="ranking">
<thead><tr><th>#</th><th>Suspect</th><th>Score</th><th>State</th><th class="fact">Strongest evidence</th></tr></thead>
<tbody>${rows}</tbody>${rest > 0 && html`<caption>And ${counted(rest, 'more service')}.</caption>`}</table>`;
}

export async function drawFrame(snapshot: Snapshot, isLast: boolean, incident?: string): Promise<Html> {
  const { cursor, start, verdict } = snapshot;
  const label = `${formatClock(cursor)} UTC, ${formatDuration(cursor - start)} in`;
  return html`<div class="frame" data-time="${cursor}" data-label="${label}"${!isLast && html` hidden`}>
<p class="verdict">${withCode(diagnosisLines(snapshot)[1] ?? verdict.summary)}</p>
<div class="charts">${await figure('map', snapshot, incident)}${await figure('heatmap', snapshot, incident)}</div>
${rankingTable(snapshot)}</div>`;
}
