import type { Command } from 'commander';
import { redactTemplate } from '../../exceptions/read/read.js';
import { forEachFile } from '../../ingest/files.js';
import { decodeText, forEachLine } from '../../ingest/text.js';
import { createMiner, mineTemplate, templateGroup, templateText } from '../../templates/miner.js';
import { printable } from '../ranking-output.js';

async function templates(path: string, { json }: { json?: boolean }): Promise<void> {
  const miner = createMiner();
  const counts: number[] = [];
  const lines: number[] = [];
  await forEachFile([path], ({ chunks }) =>
    forEachLine(decodeText(chunks), (line) => {
      const id = mineTemplate(miner, line);
      counts[id] = (counts[id] ?? 0) + 1;
      if (json) lines.push(id);
    }),
  );
  const groups = new Map<number, { id: string; text: string; count: number }>();
  const groupOf = counts.map((count, id) => {
    const key = templateGroup(miner, id);
    const group = groups.get(key) ?? {
      id: `T${groups.size + 1}`,
      text: redactTemplate(templateText(miner, key)),
      count: 0,
    };
    groups.set(key, group);
    group.count += count;
    return group;
  });
  if (json) {
    const texts = Object.fromEntries([...groups.values()].map(({ id, text }) => [id, text]));
    console.log(JSON.stringify({ templates: texts, lines: lines.map((id) => groupOf[id].id) }));
  } else if (groups.size === 0) console.log(`${path} has no lines.`);
  else {
    const sorted = [...groups.values()].sort((a, b) => b.count - a.count);
    const width = String(sorted[0].count).length;
    console.log(
      printable(sorted.map(({ count, text }) => `${String(count).padStart(width)}  ${text || '(blank)'}`).join('\n')),
    );
  }
}

export function define(command: Command): void {
  command
    .description('group the lines of a log by what they say, with their values masked')
    .argument('<file>', 'a text file, which may be compressed')
    .option('--json', 'print the templates, and the template of each line, as JSON')
    .action(templates);
}
