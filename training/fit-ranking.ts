/**
 * `npm run fit`: fits the ranking's weights by random search, and scores each system with the weights that did best
 * on all the others. The shipped weights are no candidate, since they were chosen with every system in view.
 */
import { Command } from 'commander';
import { Random } from '../generator/random.js';
import { wholeNumber } from '../src/cli/whole-number.js';
import { groupBy } from '../src/common/group-by.js';
import { findIncidents } from '../src/evaluation/find-incidents.js';
import { placeOf, systemOf } from '../src/evaluation/trial.js';
import { openIncident } from '../src/incident/incident.js';
import { readLabels } from '../src/incident/labels.js';
import { Playback } from '../src/incident/playback.js';
import { SCORING, WEIGHTS } from '../src/ranking/parameters.js';

/** Each weight is drawn from this many times less than the shipped one to as many times more. */
const SPREAD = 2;
const SHARES = [
  'slightHarm',
  'noticedHarm',
  'withoutCalls',
  'besideSymptom',
  'outsideEpisode',
  'corroboration',
] as const;

interface Setting {
  weights: typeof WEIGHTS;
  scoring: typeof SCORING;
}

interface Outcome {
  system: string;
  isHealthy: boolean;
  /** By setting: 1 for a culprit in first place or a healthy recording with nobody named, less for a lower place. */
  merits: number[];
}

const shipped: Setting = structuredClone({ weights: WEIGHTS, scoring: SCORING });

function drawSetting(random: Random): Setting {
  const { weights, scoring } = structuredClone(shipped);
  const near = (value: number): number => Number(random.scale(value / SPREAD, value * SPREAD).toPrecision(2));
  for (const group of [weights, scoring.circumstances] as Record<string, number>[])
    for (const name of Object.keys(group)) group[name] = near(group[name]);
  for (const name of SHARES) scoring[name] = Math.min(1, near(scoring[name]));
  return { weights, scoring };
}

async function outcomeOf(dir: string, settings: Setting[]): Promise<Outcome> {
  const incident = await openIncident(dir);
  const culprits = (await readLabels(dir))?.culprits ?? [];
  const playback = await Playback.open(incident);
  await playback.advanceTo(incident.manifest.end);
  const merits = settings.map(({ weights, scoring }) => {
    Object.assign(WEIGHTS, weights);
    Object.assign(SCORING, scoring);
    const { ranking, verdict } = playback.snapshot();
    return culprits.length > 0 ? 1 / (placeOf(ranking, culprits) ?? Infinity) : Number(verdict.contenders.length === 0);
  });
  return { system: systemOf(dir), isHealthy: culprits.length === 0, merits };
}

/** Of the drawn settings, which follow the shipped one. Each system has an equal say, however many cases it has. */
function bestOn(systems: Outcome[][], count: number): number {
  const meritOf = (setting: number): number =>
    systems.reduce(
      (total, cases) => total + cases.reduce((sum, { merits }) => sum + merits[setting], 0) / cases.length,
      0,
    );
  return Array.from({ length: count }, (_, index) => index + 1).reduce((a, b) => (meritOf(b) > meritOf(a) ? b : a));
}

const command = new Command('npm run fit --')
  .description('fit the weights of the ranking, and score each system with that system left out')
  .argument('<dir...>', 'incident folders, or folders that hold them')
  .option('--settings <count>', 'how many to draw', wholeNumber(1, 10_000), 60)
  .parse();
const { settings: count } = command.opts<{ settings: number }>();
const random = new Random('fit');
const settings = [shipped, ...Array.from({ length: count }, () => drawSetting(random))];
const outcomes: Outcome[] = [];
for (const dir of await findIncidents(command.args)) outcomes.push(await outcomeOf(dir, settings));

const groups = groupBy(outcomes, ({ system, isHealthy }) => (isHealthy ? 'healthy' : system));
const fitted = bestOn([...groups.values()], count);
const rows = [...groups].map(([name, cases]) => {
  const right = (setting: number): number => cases.filter(({ merits }) => merits[setting] === 1).length;
  const others = [...groups.values()].filter((other) => other !== cases);
  const drawn = settings.slice(1).map((_, index) => right(index + 1));
  return {
    system: name,
    cases: cases.length,
    'left out': right(bestOn(others, count)),
    'fitted on all': right(fitted),
    shipped: right(0),
    'worst drawn': Math.min(...drawn),
  };
});
console.table(rows);
console.log(`Fitted on all: ${JSON.stringify(settings[fitted], null, 2)}`);
