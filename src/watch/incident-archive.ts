/** An incident folder, as what a watch follows. */
import type { Incident } from '../incident/incident.js';
import { Feed } from '../incident/playback.js';
import type { TablePart } from '../incident/table-reader.js';
import type { Archive, Intake, Player } from './follower.js';

export function incidentArchive({ manifest: { start, end, calls }, parts, baselineParts }: Incident): Archive {
  function playerFrom(from: number, { engine, budget, clocks }: Intake): Player {
    if (from > start) engine.advanceTo(from);
    const corrected = (part: TablePart): TablePart => ({
      ...part,
      read: async (columns) => clocks.correct(await part.read(columns)),
    });
    const feed = new Feed(parts.map(corrected), engine);
    return async (cursor) => {
      await feed.advanceTo(cursor);
      budget.enforce(engine.state);
    };
  }
  return {
    isLive: false,
    calls,
    open: async ([from, to]) =>
      to < start || from > end
        ? null
        : { first: Math.max(from, start), playerFor: (intake) => playerFrom(from, intake) },
    playNormal: ([from, to], intake) =>
      to > start ? playerFrom(from, intake)(to) : new Feed(baselineParts, intake.engine).advanceTo(Infinity),
  };
}
