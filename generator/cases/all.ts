/** Every simulated case. `simulateCase` plays one in memory, and `writeCase` makes an incident folder of that. */
import type { Answer, Case } from './case.js';
import { HARMLESS } from './harmless.js';
import { MECHANISMS } from './mechanisms.js';
import { OUTAGES } from './outages.js';
import { TELEMETRY_SHAPES } from './telemetry-shapes.js';

export const FAULT_CASES: Case<Answer>[] = [...OUTAGES, ...MECHANISMS, ...TELEMETRY_SHAPES];

export const CASES: Case[] = [...FAULT_CASES, ...HARMLESS];
