/**
 * Lays a directed graph out from top to bottom within a fixed width. Dagre chooses the layers and their order, but
 * makes a layer as wide as it likes, so wide layers are folded into staggered rows and the edges threaded between.
 */
import dagre from '@dagrejs/dagre';
import type { Point } from './shapes.js';

export interface Link {
  /** Indexes of two different nodes. */
  from: number;
  to: number;
}

export interface GraphLayout {
  /** The centre of each node. */
  centres: Point[];
  /** For each link, points from one node's edge to the other's. */
  routes: Point[][];
  height: number;
}

export interface GraphSize {
  width: number;
  nodeHeight: number;
}

/** A node, or a lane that edges pass through. */
interface Slot {
  x: number;
  width: number;
}

const ROW_GAP = 40;
const SLOT_GAP = 9;
/** Of each row's width, the share that nodes may take. The rest is for lanes. */
const NODE_SHARE = 0.97;

function dagreLayout(widths: readonly number[], links: readonly Link[], size: GraphSize): Omit<GraphLayout, 'height'> {
  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: 24, edgesep: 10 });
  for (const [node, width] of widths.entries()) graph.setNode(`n${node}`, { width, height: size.nodeHeight });
  for (const { from, to } of links) graph.setEdge(`n${from}`, `n${to}`, {});
  dagre.layout(graph);
  const natural = graph.graph().width as number;
  const fit = ({ x, y }: Point): Point => ({
    x: size.width / 2 + (x - natural / 2) * Math.min(1, size.width / natural),
    y,
  });
  return {
    centres: widths.map((_, node) => fit(graph.node(`n${node}`))),
    routes: links.map(({ from, to }) => graph.edge(`n${from}`, `n${to}`).points.map(fit)),
  };
}

/** Deals a layer's nodes out to the fewest rows that hold them. */
function fold(layer: readonly number[], widths: readonly number[], room: number): number[][] {
  for (let count = 1; ; count++) {
    const rows = Array.from({ length: count }, (_, row) => layer.filter((_, place) => place % count === row));
    const fits = (row: number[]): boolean => row.reduce((sum, node) => sum + widths[node] + SLOT_GAP, 0) <= room;
    if (count === layer.length || rows.every(fits)) return rows;
  }
}

/** Moves slots sideways, keeping their order, until none overlaps another or the page's edge. */
function pack(slots: Slot[], width: number): void {
  slots.sort((a, b) => a.x - b.x);
  const gap = Math.min(SLOT_GAP, (width - slots.reduce((sum, slot) => sum + slot.width, 0)) / slots.length);
  let edge = 0;
  for (const slot of slots) {
    slot.x = Math.max(slot.x, edge + slot.width / 2);
    edge = slot.x + slot.width / 2 + gap;
  }
  edge = width;
  for (const slot of slots.toReversed()) {
    slot.x = Math.min(slot.x, edge - slot.width / 2);
    edge = slot.x - slot.width / 2 - gap;
  }
}

export function layOutGraph(widths: readonly number[], links: readonly Link[], size: GraphSize): GraphLayout {
  if (widths.length === 0) return { centres: [], routes: [], height: 0 };
  const rough = dagreLayout(widths, links, size);
  const leftToRight = [...widths.keys()].sort((a, b) => rough.centres[a].x - rough.centres[b].x);
  const rows = [...new Set(rough.centres.map(({ y }) => y))]
    .sort((a, b) => a - b)
    .flatMap((y) =>
      fold(
        leftToRight.filter((node) => rough.centres[node].y === y),
        widths,
        size.width * NODE_SHARE,
      ),
    );
  const rowOf = widths.map((_, node) => rows.findIndex((row) => row.includes(node)));
  const nodes: Slot[] = widths.map((width, node) => ({ x: rough.centres[node].x, width }));

  // Edges that end at the same node share a lane, so that a busy graph stays readable.
  const lanes = rows.map(() => new Map<number, Slot>());
  const crossed = links.map(({ from, to }, link) => {
    const step = Math.sign(rowOf[to] - rowOf[from]);
    return Array.from({ length: Math.abs(rowOf[to] - rowOf[from]) - 1 }, (_, passed) => {
      const row = rowOf[from] + step * (passed + 1);
      const layerY = rough.centres[rows[row][0]].y;
      const waypoints = [rough.centres[from], rough.centres[to], ...rough.routes[link]];
      const { x } = waypoints.reduce((a, b) => (Math.abs(b.y - layerY) < Math.abs(a.y - layerY) ? b : a));
      if (!lanes[row].has(to)) lanes[row].set(to, { x, width: 0 });
      return row;
    });
  });
  for (const [row, members] of rows.entries())
    pack([...members.map((node) => nodes[node]), ...lanes[row].values()], size.width);

  const yOf = (row: number): number => row * (size.nodeHeight + ROW_GAP) + size.nodeHeight / 2;
  const routes = links.map(({ from, to }, link) => {
    const step = Math.sign(rowOf[to] - rowOf[from]);
    const [side, clear] = [(step * size.nodeHeight) / 2, step * (size.nodeHeight / 2 + ROW_GAP / 3)];
    const through = crossed[link].map((row) => ({ x: (lanes[row].get(to) as Slot).x, y: yOf(row) }));
    // An edge meets a node on the side that it comes from, which keeps arrowheads apart.
    const port = (node: Slot, towards: number): number =>
      node.x + (node.width / 2.5) * Math.tanh((towards - node.x) / 150);
    const start = port(nodes[from], (through[0] ?? nodes[to]).x);
    const end = port(nodes[to], (through.at(-1) ?? nodes[from]).x);
    return [
      ...[side, clear].map((offset) => ({ x: start, y: yOf(rowOf[from]) + offset })),
      ...through.flatMap(({ x, y }) => [-clear, -side, side, clear].map((offset) => ({ x, y: y + offset }))),
      ...[clear, side].map((offset) => ({ x: end, y: yOf(rowOf[to]) - offset })),
    ];
  });
  const centres = nodes.map(({ x }, node) => ({ x, y: yOf(rowOf[node]) }));
  return { centres, routes, height: yOf(rows.length - 1) + size.nodeHeight / 2 };
}
