import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Argument, type Command, InvalidArgumentError } from 'commander';
import { parseCursor } from '../../incident/cursor.js';
import { captionOf, openIncident } from '../../incident/incident.js';
import { snapshotAt } from '../../incident/playback.js';
import { readTracePair } from '../../incident/traces.js';
import { VIEW_NAMES, type ViewName } from '../../render/view-names.js';
import { checkTime } from '../time-argument.js';

interface Options {
  out: string;
  at?: string;
  service?: string;
  neutral?: boolean;
  json?: boolean;
}

function pngFile(path: string): string {
  if (/\.(svg|jpe?g|gif|webp|pdf|html?)$/i.test(path))
    throw new InvalidArgumentError('A view is a PNG: end it in .png.');
  return path;
}

async function render(dir: string, view: ViewName, { out, at, service, neutral, json }: Options): Promise<void> {
  const incident = await openIncident(dir);
  const cursor = Math.min(parseCursor(at, incident.manifest), incident.manifest.end);

  const { renderView } = await import('../../render/views.js');

  const snapshot = await snapshotAt(incident, cursor);
  const traces = view === 'waterfall' ? await readTracePair(incident, snapshot, service) : null;
  const { png, title, altText } = await renderView(view, snapshot, {
    incident: captionOf(incident),
    neutral,
    service,
    traces,
  });
  await mkdir(dirname(out), { recursive: true });
  await writeFile(out, png);
  console.log(json ? JSON.stringify({ file: out, title, altText }) : `${out}: ${title}`);
}

export function define(command: Command): void {
  command
    .description('draw one view of an incident as a PNG')
    .argument('<dir>', 'an incident folder')
    .addArgument(new Argument('<view>', 'what to draw').choices(VIEW_NAMES))
    .requiredOption('--out <file>', 'where to write the PNG', pngFile)
    .option(
      '--at <time>',
      'ISO 8601 with an offset, or a time since the start such as 90s (default: the end)',
      checkTime,
    )
    .option('--service <name>', 'for evidence and waterfall: the service to look at (default: the best suspect)')
    .option('--neutral', 'for heatmap, map and runtime: show observations only, as a game does')
    .option('--json', 'print the file, title and alt text as JSON')
    .action(render);
}
