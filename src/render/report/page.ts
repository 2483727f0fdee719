/** The postmortem as one HTML file that works offline. */
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Snapshot } from '../../snapshot/snapshot.js';
import type { Evidence, Line, Summary } from '../../summary/model.js';
import { addressOf, restOfThread, type Section, sectionsOf } from '../../summary/outline.js';
import { drawFrame } from './frames.js';
import { Html, html, withCode } from './html.js';

const STEPS = 30;

/** Even steps, on whole seconds where the incident is long enough, ending exactly at `end`. */
export function sliderStops(start: number, end: number): number[] {
  const exact = (end - start) / STEPS;
  const step = exact >= 1000 ? Math.ceil(exact / 1000) * 1000 : Math.max(1, Math.ceil(exact));
  const count = Math.max(0, Math.ceil((end - start) / step) - 1);
  return [...Array.from({ length: count }, (_, index) => start + (index + 1) * step), end];
}

function asset(name: string): Promise<string> {
  return readFile(new URL(`../../../assets/report/${name}`, import.meta.url), 'utf8');
}

function allowed(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

function cited({ text, sources }: Line): Html {
  const links = sources.map(
    (source) => addressOf(source) && html` <a class="source" href="${addressOf(source)}">${source.label}</a>`,
  );
  return html`${withCode(text)}${links}`;
}

function bodyOf(section: Section, canRewind: boolean): Html {
  if ('sentence' in section) return html`<p>${section.sentence}</p>`;
  if ('items' in section) {
    const items = section.items.map(
      (item) => html`<li>${item.label && html`<strong>${item.label}.</strong> `}${cited(item)}</li>`,
    );
    return html`<ul>${items}</ul>`;
  }
  const rows = section.rows.map(({ time, cells: [clock, ...cells], ...line }) => {
    const rewind = html`<button type="button" data-seek="${time}" title="Rewind to here">${clock}</button>`;
    return html`<tr><td>${canRewind ? rewind : clock}</td>${cells.map((cell) => html`<td>${cell}</td>`)}<td>${cited(line)}</td></tr>`;
  });
  const head = section.columns.map((column) => html`<th>${column}</th>`);
  return html`<table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table>`;
}

function evidenceOf({ id, details, ...line }: Evidence): Html {
  const terms = details.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`);
  return html`<article id="${id.toLowerCase()}"><h3>${id}. ${cited(line)}</h3><dl>${terms}</dl></article>`;
}

/**
 * `snapshots` are the slider's stops, oldest first. With fewer than two, the page has no slider.
 * `incident` captions the charts.
 */
export async function reportHtml(summary: Summary, snapshots: Snapshot[], incident?: string): Promise<string> {
  const [style, script] = await Promise.all([asset('report.css'), asset('report.js')]);
  const frames: Html[] = [];
  for (const snapshot of snapshots) frames.push(await drawFrame(snapshot, snapshot === snapshots.at(-1), incident));
  const canRewind = frames.length > 1;
  const draw = (section: Section): Html =>
    html`<section><h2>${section.heading}</h2>${bodyOf(section, canRewind)}</section>\n`;
  const [headlines, ...sections] = sectionsOf(summary).map(draw);
  const policy = `default-src 'none'; img-src data:; style-src ${allowed(style)}; script-src ${allowed(script)}`;
  const last = frames.length - 1;
  const rewind = html`<section id="rewind"><h2>Rewind</h2>
<div class="slider"><button type="button" id="play">Play</button>
<input type="range" min="0" max="${last}" value="${last}" aria-label="Time" autocomplete="off"><output></output></div>
${frames}</section>`;
  return html`<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>Postmortem: ${summary.title}</title>
<style>${new Html(style)}</style>
<h1>Postmortem: ${summary.title}</h1>
${headlines}
${canRewind ? rewind : frames.map((frame) => html`<section><h2>At the end</h2>${frame}</section>`)}
${sections}
${summary.evidence.length > 0 && html`<section><h2>Evidence</h2>${summary.evidence.map(evidenceOf)}</section>`}
${restOfThread(summary).map(draw)}
${canRewind && html`<script type="module">${new Html(script)}</script>`}
</html>
`.markup;
}
