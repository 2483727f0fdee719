import { type Row, TABLE_NAMES, type TableName } from '../src/engine/tables.js';
import { writeLabels } from '../src/incident/labels.js';
import { type IncidentDetails, IncidentWriter } from '../src/incident/writer.js';
import type { Fault, FaultKind } from './faults.js';
import { callPairs } from './fleet.js';
import type { Scenario } from './scenario.js';
import { simulate } from './simulate.js';

const ROWS_PER_FLUSH = 4096;

const FAULT_NAMES: Partial<Record<FaultKind, string>> = {
  memory: 'memory leak',
  network: 'network delay',
  slow: 'slow responses',
  'slow-calls': 'slow outgoing calls',
  'failing-calls': 'failing outgoing calls',
};

function faultName({ kind, service }: Fault, { changes }: Scenario): string {
  const name = service.backend ? 'slow database' : (FAULT_NAMES[kind] ?? kind.replace('-', ' '));
  const change = changes.find((each) => each.service === service && each.kind !== 'restart');
  if (!change) return name;
  return `${name} after a ${change.kind === 'config' ? 'config change' : 'deploy'}`;
}

/** The same fleet on an earlier day on which nothing happened. */
function baselineOf(scenario: Scenario, baseline: NonNullable<Scenario['baseline']>): Scenario {
  return {
    ...scenario,
    seed: `${scenario.seed} baseline`,
    start: scenario.start - baseline.earlierMs,
    durationMs: baseline.durationMs,
    memoryDrift: baseline.memoryDrift,
    fault: undefined,
    distractions: [],
    changes: [],
    gaps: [],
    lateStarts: new Map([...scenario.lateStarts.keys()].map((service) => [service, Infinity])),
    lateEvents: false,
  };
}

function* events(scenario: Scenario): Generator<[TableName, Row<TableName>]> {
  for (const rows of simulate(scenario)) {
    for (const table of TABLE_NAMES) for (const row of rows[table]) yield [table, row];
  }
}

/**
 * Simulates the scenario into a new incident folder, with `labels.json` if it has a fault. With `mostEvents` the
 * recording stops at that many rows, and the incident ends with the last of them.
 */
export async function writeScenario(
  dir: string,
  scenario: Scenario,
  details: Pick<IncidentDetails, 'title' | 'alert' | 'guide'>,
  mostEvents = Infinity,
): Promise<void> {
  const { start, fault, baseline } = scenario;
  const writer = await IncidentWriter.create(dir);
  try {
    if (baseline) for (const [table, row] of events(baselineOf(scenario, baseline))) writer.addBaseline(table, row);
    let count = 0;
    for (const [table, row] of events(scenario)) {
      writer.add(table, row);
      if (++count === mostEvents) break;
      if (count % ROWS_PER_FLUSH === 0) await writer.flush();
    }
    if (fault) {
      const labels = { culprits: [fault.service.name], fault: faultName(fault, scenario), onset: start + fault.from };
      await writeLabels(writer.draft, labels);
    }
    await writer.commit({
      ...details,
      start,
      end: count === mostEvents ? undefined : start + scenario.durationMs,
      synthetic: true,
      calls: scenario.listsCalls ? callPairs(scenario.fleet) : undefined,
    });
  } finally {
    await writer.abort();
  }
}
