import type { Condition, Launch } from '../protocol.js';

/** Who this process is, kept up to date by the supervisor. */
export const self: Launch = JSON.parse(process.argv[2]);

process.on('message', (condition: Condition) => Object.assign(self, condition));
// However the supervisor ends, even by `kill -9`, nothing is left running.
process.on('disconnect', () => process.exit());
