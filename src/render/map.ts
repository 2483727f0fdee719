/** Who calls whom, coloured by state. */
import { counted, formatClock, formatList } from '../common/format.js';
import type { Call } from '../engine/traces/call-graph.js';
import type { Suspect } from '../ranking/result.js';
import { KIND_NAMES, STATE_MEANINGS, verdictTitle } from '../snapshot/sentences.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { troubled } from '../snapshot/story.js';
import { type Chart, chartOf, notice } from './chart.js';
import { layOutGraph } from './graph-layout.js';
import { byService, LASTING, lastingSeverity, type Observations, peakOf } from './observations.js';
import { type KeyEntry, type Point, Shapes, type Stroke } from './shapes.js';
import { type Font, shorten, textWidth } from './text.js';
import {
  ACCUSED,
  INK,
  LINE,
  PAPER,
  SEVERITIES,
  SMALL,
  SMALL_STRONG,
  STATES,
  severityOf,
  textOn,
  VERMILION,
  WIDTH,
} from './theme.js';

const MAX_NODES = 15;
/** Of those, how many may be there for their own sake. The rest show how they are connected. */
const MAX_NOTABLE = 9;
/** Where not every service fits, bystanders only tangle the arrows, so few are added. */
const FILLED_UP_TO = 9;
const MAX_CALLS = 40;
const NODE_HEIGHT = 42;
const WIDEST_NODE = 190;
const PADDING = 6;
const TILE_GAP = 10;
const FAILING_SHARE = 0.01;

interface ServiceNode {
  service: string;
  /** The second line of the box. */
  reading: string;
  color: string;
  outline: Stroke;
  /** Whether it is worth drawing for its own sake. */
  notable: boolean;
}

interface Content {
  title: string;
  /** The most important first. */
  nodes: ServiceNode[];
  key: { heading?: string; entries: readonly KeyEntry[] };
  /** What to call the notable services. */
  notableAre: string;
}

/** The notable services, then the callers that lead to them, then their other neighbours, then anything. */
function choose(nodes: readonly ServiceNode[], calls: readonly Call[]): ServiceNode[] {
  const notable = nodes.filter((node) => node.notable).slice(0, MAX_NOTABLE);
  const chosen = new Set((notable.length > 0 ? notable : nodes.slice(0, 1)).map(({ service }) => service));
  const busiest = calls.toSorted((a, b) => b.count - a.count);
  // A set's iterator also visits what is added meanwhile, so these loops walk the graph breadth first.
  for (const service of chosen) {
    const callers = busiest.filter(({ callee }) => callee === service).map(({ caller }) => caller);
    if (callers.length > 0 && !callers.some((caller) => chosen.has(caller))) chosen.add(callers[0]);
  }
  const most = nodes.length <= MAX_NODES ? MAX_NODES : Math.min(MAX_NODES, Math.max(FILLED_UP_TO, chosen.size));
  for (const service of chosen) {
    if (chosen.size >= most) break;
    for (const { caller, callee } of busiest) {
      if (caller === service || callee === service) chosen.add(caller).add(callee);
    }
  }
  for (const { service } of nodes) chosen.add(service);
  const nodeOf = new Map(nodes.map((node) => [node.service, node]));
  return [...chosen].flatMap((service) => nodeOf.get(service) ?? []).slice(0, most);
}

function fontOf({ service, notable }: ServiceNode): Font {
  return notable && textWidth(service, SMALL_STRONG) <= WIDEST_NODE ? SMALL_STRONG : SMALL;
}

function widthOf(node: ServiceNode): number {
  const { service, reading } = node;
  return Math.min(WIDEST_NODE, 2 * PADDING + Math.max(56, textWidth(service, fontOf(node)), textWidth(reading, SMALL)));
}

function drawNode(shapes: Shapes, node: ServiceNode, { x, y }: Point, width: number): void {
  const { service, reading, color, outline } = node;
  const style = { color: textOn(color), align: 'center' } as const;
  const room = width - 2 * PADDING + 1;

  shapes.box(x - width / 2, y - NODE_HEIGHT / 2, width, NODE_HEIGHT, color, outline);
  shapes.name(x, reading ? y - 8 : y, service, room, fontOf(node), style);
  shapes.name(x, y + 9, reading, room, SMALL, style);
}

/** Services with no call to draw, two to a row. Returns the y below them. */
function drawTiles(shapes: Shapes, nodes: readonly ServiceNode[], top: number): number {
  const width = (WIDTH - TILE_GAP) / 2;
  for (const [index, node] of nodes.entries()) {
    const x = (index % 2) * (width + TILE_GAP) + width / 2;
    drawNode(shapes, node, { x, y: top + Math.floor(index / 2) * (NODE_HEIGHT + TILE_GAP) + NODE_HEIGHT / 2 }, width);
  }
  return top + Math.ceil(nodes.length / 2) * (NODE_HEIGHT + TILE_GAP);
}

function isFailing({ count, errors }: Call): boolean {
  return errors > count * FAILING_SHARE;
}

function leftOutNote(rest: readonly ServiceNode[], calls: number, notableAre: string): string {
  const notable = rest.filter((node) => node.notable).map(({ service }) => shorten(service, 40));
  const among = notable.length > 0 ? `; ${notableAre}: ${formatList(notable.sort())}` : `, none ${notableAre}`;
  const parts = [
    calls > 0 && counted(calls, 'quieter call'),
    rest.length > 0 && `${counted(rest.length, 'more service')}${among}`,
  ].filter(Boolean);
  return parts.length > 0 ? `Not shown: ${parts.join(' and ')}.` : '';
}

function draw(
  { cursor, calls: allCalls }: Observations,
  { title, nodes, key, notableAre }: Content,
  order?: typeof byService,
): Chart {
  const subtitle = `Service map at ${formatClock(cursor)} UTC`;
  if (nodes.length === 0) return notice(title, subtitle, 'No service has reported anything by this time.');
  const shown = choose(nodes, allCalls);
  if (order) shown.sort(order);
  const names = new Set(shown.map(({ service }) => service));
  const between = allCalls.filter(({ caller, callee }) => caller !== callee && names.has(caller) && names.has(callee));
  const calls = between
    .sort((a, b) => b.errors - a.errors || b.count - a.count)
    .slice(0, MAX_CALLS)
    .reverse();
  const linked = shown.filter(({ service }) =>
    calls.some(({ caller, callee }) => service === caller || service === callee),
  );
  const indexOf = (name: string): number => linked.findIndex(({ service }) => service === name);
  const links = calls.map(({ caller, callee }) => ({ from: indexOf(caller), to: indexOf(callee) }));
  const layout = layOutGraph(linked.map(widthOf), links, { width: WIDTH, nodeHeight: NODE_HEIGHT });

  const shapes = new Shapes();
  for (const [index, route] of layout.routes.entries()) {
    shapes.arrow(route, isFailing(calls[index]) ? { color: VERMILION, width: 2.5 } : { color: '#8791a1', width: 1.25 });
  }
  for (const [index, node] of linked.entries()) drawNode(shapes, node, layout.centres[index], widthOf(node));
  const alone = shown.filter((node) => !linked.includes(node));
  const tilesTop =
    linked.length > 0 && alone.length > 0
      ? shapes.note(layout.height + 14, 'With no call to or from those above:') + 6
      : layout.height;
  const height = drawTiles(shapes, alone, tilesTop);

  const failing: KeyEntry[] = calls.some(isFailing)
    ? [{ label: 'over 1% of calls failed', color: VERMILION, glyph: 'stroke' }]
    : [];
  const leftOut = leftOutNote(
    nodes.filter((node) => !shown.includes(node)),
    between.length - calls.length,
    notableAre,
  );
  shapes.note(shapes.key(height + 14, [...key.entries, ...failing], key.heading) + 4, leftOut);
  return chartOf({
    title,
    subtitle: `${subtitle}. ${allCalls.length > 0 ? 'Arrows run from caller to callee.' : 'No calls between services are known.'}`,
    description: [
      subtitle,
      leftOut,
      ...shown.map(({ service, reading }) => {
        const callers = calls.filter(({ callee }) => callee === service).map(({ caller }) => caller);
        return `${service}${reading && `: ${reading}`}${callers.length > 0 ? `, called by ${formatList(callers.sort())}` : ''}`;
      }),
    ],
    height,
    shapes,
  });
}

function stateNode({ service, kind, state, since, inferred }: Suspect, { verdict }: Snapshot): ServiceNode {
  const isContender = verdict.contenders.includes(service);
  const role = !isContender ? STATES[state].label : verdict.kind === 'culprit' ? 'likely culprit' : 'contender';
  const notable = isContender || state === 'abnormal' || state === 'affected';
  return {
    service,
    reading:
      kind !== 'service'
        ? [KIND_NAMES[kind], ...(notable ? [role] : [])].join(', ')
        : notable
          ? `${role}${since === null ? '' : ` ${formatClock(since)}`}`
          : inferred
            ? 'seen by callers'
            : '',
    color: isContender ? ACCUSED : STATES[state].color,
    outline: { color: inferred ? INK : LINE, dashed: inferred },
    notable,
  };
}

export function mapChart(snapshot: Snapshot): Chart {
  const others = troubled(snapshot).filter(({ service }) => !snapshot.verdict.contenders.includes(service));
  const spread = others.length > 0 ? `; ${counted(others.length, 'other service')} went wrong` : '';
  return draw(snapshot, {
    title: `${verdictTitle(snapshot)}${snapshot.verdict.contenders.length > 0 ? spread : ''}`,
    nodes: snapshot.ranking.map((suspect) => stateNode(suspect, snapshot)),
    key: {
      entries: [...new Set(snapshot.ranking.map(({ state }) => state))].map((state) => ({
        label: STATE_MEANINGS[state],
        color: state === 'abnormal' ? ACCUSED : STATES[state].color,
        outline: LINE,
      })),
    },
    notableAre: 'abnormal or affected',
  });
}

export function neutralMapChart(observations: Observations): Chart {
  const measured = observations.heatmap.rows
    .map((row) => ({ row, ...peakOf(row, LASTING) }))
    .sort((a, b) => b.deviation - a.deviation)
    .map(({ row, deviation, value }) => ({
      service: row.service,
      reading: lastingSeverity(row),
      color: value === null ? PAPER : severityOf(deviation).color,
      outline: {},
      notable: deviation >= 10,
    }));
  const unmeasured = [...new Set(observations.calls.flatMap(({ caller, callee }) => [caller, callee]))]
    .filter((name) => !measured.some(({ service }) => service === name))
    .map((service) => ({ service, reading: '', color: PAPER, outline: {}, notable: false }));
  return draw(
    observations,
    {
      title: `Services up to ${formatClock(observations.cursor)} UTC`,
      nodes: [...measured, ...unmeasured],
      key: { heading: 'Spreads from usual', entries: SEVERITIES },
      notableAre: 'over 10 spreads from usual',
    },
    byService,
  );
}
