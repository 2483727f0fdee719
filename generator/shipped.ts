import { join } from 'node:path';
import { Draft, type Outline } from './draft.js';
import type { Fault } from './faults.js';
import { sum } from './fleet.js';
import { GUIDE, guidedScenario } from './guided.js';
import { OUTGOING, USUAL } from './metric-styles.js';
import { Random } from './random.js';
import { MINUTE, type Scenario, SECOND } from './scenario.js';
import { writeScenario } from './write-scenario.js';

const SLOW = 'Customers report slow pages.';
const FAILING = 'Customers are seeing error pages.';
const WRONG = 'Customers report pages with parts missing.';

interface Shipped {
  /** The folder, and the seed. Names are birds in alphabetical order, so that they say nothing. */
  name: string;
  alert: string;
  outline: Outline;
  plot(draft: Draft): void;
}

function outline(services: number, minutes: number, sampleSeconds: number, rest: Partial<Outline> = {}): Outline {
  return { fleet: services, durationMs: minutes * MINUTE, sampleMs: sampleSeconds * SECOND, ...rest };
}

/** Takes the CPU of a service that does enough work of its own for users to notice. */
function starve(draft: Draft, details: Partial<Fault> = {}): void {
  const service = draft.suspect(({ operations }) => sum(operations, ({ impact, selfMs }) => impact * selfMs) > 4);
  draft.strike('cpu', { service, strength: 1, ...details });
}

const ALL_SIGNALS = { spans: true, logs: true, traceSize: 6000 };

const VARIED: Shipped[] = [
  {
    name: 'avocet',
    alert: SLOW,
    outline: outline(6, 3, 2, ALL_SIGNALS),
    plot: (draft) => starve(draft),
  },
  {
    name: 'bunting',
    alert: FAILING,
    outline: outline(8, 4, 5, ALL_SIGNALS),
    plot: (draft) => draft.strike('exception'),
  },
  {
    name: 'crane',
    alert: SLOW,
    outline: outline(10, 5, 10, { spans: true, traceSize: 7000 }),
    plot(draft) {
      draft.strike('network');
      draft.deployHarmlessly(1, ['rolling']);
    },
  },
  {
    name: 'dove',
    alert: SLOW,
    outline: outline(12, 30, 30),
    plot(draft) {
      draft.strike('memory');
      draft.loseData();
    },
  },
  {
    name: 'egret',
    alert: SLOW,
    outline: outline(9, 4, 5, ALL_SIGNALS),
    plot: (draft) => draft.strike('slow', { service: draft.suspect((service) => service.name === 'postgresql') }),
  },
  {
    name: 'finch',
    alert: FAILING,
    outline: outline(7, 3, 5, ALL_SIGNALS),
    plot(draft) {
      draft.strike('crash');
      draft.scenario.lateEvents = true;
    },
  },
  {
    name: 'gull',
    alert: FAILING,
    outline: outline(14, 6, 10, { ...ALL_SIGNALS, mostReplicas: 3 }),
    plot(draft) {
      draft.blameChange(draft.strike('exception', { strength: 0.8 }), 'rolling');
      draft.deployHarmlessly(2);
    },
  },
  {
    name: 'heron',
    alert: SLOW,
    outline: outline(40, 5, 5, { mostReplicas: 1, quantities: USUAL }),
    plot: (draft) => starve(draft),
  },
  {
    name: 'ibis',
    alert: WRONG,
    outline: outline(8, 4, 15, ALL_SIGNALS),
    plot: (draft) => draft.strike('early-return'),
  },
  {
    name: 'jay',
    alert: SLOW,
    outline: outline(20, 10, 10, { mostReplicas: 1 }),
    plot(draft) {
      draft.strike('slow');
      draft.launchLate();
      draft.scenario.listsCalls = true;
    },
  },
  {
    name: 'kite',
    alert: SLOW,
    outline: outline(10, 5, 10, { spans: true, traceSize: 3000 }),
    plot(draft) {
      starve(draft, { from: 0, rampMs: SECOND });
      draft.addOldBaseline();
    },
  },
  {
    name: 'lark',
    alert: SLOW,
    outline: outline(5, 1.5, 1, { ...ALL_SIGNALS, traceSize: 4000 }),
    plot(draft) {
      draft.strike('network');
      draft.scenario.lateEvents = true;
    },
  },
  {
    name: 'martin',
    alert: FAILING,
    outline: outline(16, 60, 60, { style: 'counters', logs: true, traceSize: 9000 }),
    plot(draft) {
      draft.strike('exception');
      for (const service of draft.bystanders(2)) {
        draft.scenario.changes.push({ service, at: draft.moment(0.2, 0.8), kind: 'restart' });
      }
    },
  },
  {
    name: 'nightjar',
    alert: SLOW,
    outline: outline(28, 8, 15, { ...ALL_SIGNALS, traceSize: 8000, mostReplicas: 2, quantities: USUAL }),
    plot(draft) {
      draft.blameChange(draft.strike('slow'), 'config');
      draft.deployHarmlessly(3, ['rolling']);
    },
  },
  {
    name: 'owl',
    alert: FAILING,
    outline: outline(12, 6, 5, { mostReplicas: 2, quantities: [...USUAL, ...OUTGOING], logs: true, traceSize: 6000 }),
    plot(draft) {
      draft.blameChange(draft.strike('failing-calls', { service: draft.callingSuspect() }), 'canary');
      draft.deployHarmlessly(1, ['rolling']);
    },
  },
  {
    name: 'puffin',
    alert: SLOW,
    outline: outline(18, 4, 5, { spans: true, traceSize: 8000, quantities: [] }),
    plot(draft) {
      draft.strike('slow', { strength: 1 });
      draft.scenario.gaps.push({ table: 'spans', from: 40 * SECOND, until: 60 * SECOND });
    },
  },
];

export const SHIPPED_NAMES = ['guided', ...VARIED.map(({ name }) => name)];

function variedScenario({ name, outline, plot }: Shipped): Scenario {
  const draft = new Draft(new Random(name), outline, 0.24);
  plot(draft);
  draft.distract();
  return draft.scenario;
}

/** Writes `guided` and the 16 varied incidents into `root`. */
export async function writeShipped(root: string): Promise<void> {
  const guided = guidedScenario();
  await writeScenario(join(root, 'guided'), guided, {
    title: 'A guided first incident',
    alert: SLOW,
    guide: GUIDE.map(([seconds, text]) => ({ at: guided.start + seconds * SECOND, text })),
  });
  for (const [index, shipped] of VARIED.entries()) {
    const details = { title: `Practice incident ${index + 1}`, alert: shipped.alert };
    await writeScenario(join(root, shipped.name), variedScenario(shipped), details);
  }
}
