/** Errors are written for a terminal, where a full path helps. In Slack it only tells everyone how the server is laid out. */
import { basename } from 'node:path';
import { configPath } from '../common/config-path.js';
import type { Bot } from './feature.js';

/** Each of our folders is cut to its last name, which leaves an incident with the name that people know it by. */
export function withoutServerPaths({ dataDir, catalogue }: Bot, text: string): string {
  const roots = [dataDir, ...catalogue.folders, configPath(process.env) ?? ''].filter((root) => root.length > 1);
  return roots
    .sort((a, b) => b.length - a.length)
    .reduce((rest, root) => rest.replaceAll(root, () => basename(root)), text)
    .replace(/(?<![^\s"'])[^\s"']*\/incidents\/\w+\/(?:everyone|only-\w+)\//g, '');
}
