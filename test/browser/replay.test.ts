import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { readLabels } from '../../src/incident/labels.js';
import { dataFolder, GUIDED, launch } from '../support/bot.js';
import { shared } from '../support/paths.js';
import { browserTest, openPage, type } from './support.js';

function incidentToPlay() {
  const folder = shared('incidents');
  if (!folder) return GUIDED;
  return join(folder, readdirSync(folder, { withFileTypes: true }).find((entry) => entry.isDirectory())!.name);
}
