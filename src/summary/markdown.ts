/** Writes a summary as Markdown, the form that teams paste into a wiki or a repository. */
import type { Line, Summary } from './model.js';
import { addressOf, restOfThread, type Section, sectionsOf } from './outline.js';
import { splitCode } from './wording.js';

/** Text that Markdown shows as it is: no markup, HTML, table cell or list starts in it. */
function literal(text: string): string {
  return text
    .replace(/[&<>]/g, (character) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;' })[character] as string)
    .replace(/[\\`*[\]|~$#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+]|(?<=^\d{1,9})[.)](?= )/gu, '\\$&');
}

function withCode(text: string): string {
  return splitCode(text)
    .map((part, index) => (index % 2 === 1 ? `\`${part}\`` : literal(part)))
    .join('');
}

function cited({ text, sources }: Line): string {
  const links = sources.flatMap((source) => (addressOf(source) ? [`[${source.label}](${addressOf(source)})`] : []));
  return links.length > 0 ? `${withCode(text)} (${links.join(', ')})` : withCode(text);
}

function bodyOf(section: Section): string[] {
  if ('sentence' in section) return [literal(section.sentence)];
  if ('items' in section) {
    const bullet = section.checklist ? '- [ ]' : '-';
    return section.items.map((item) => `${bullet} ${item.label ? `**${item.label}.** ` : ''}${cited(item)}`);
  }
  const rows = section.rows.map((row) => [...row.cells.map(literal), cited(row)]);
  return [section.columns, section.columns.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
}

function paragraphsOf(section: Section): string[] {
  return [`## ${section.heading}`, bodyOf(section).join('\n')];
}

/** The postmortem, in GitHub's dialect of Markdown. */
export function summaryMarkdown(summary: Summary): string {
  const paragraphs = [
    `# Postmortem: ${literal(summary.title)}`,
    ...sectionsOf(summary).flatMap(paragraphsOf),
    ...(summary.evidence.length > 0 ? ['## Evidence'] : []),
    ...summary.evidence.flatMap(({ id, details, ...line }) => [
      `### ${id}`,
      cited(line),
      details.map(([name, value]) => `- ${literal(name)}: ${literal(value)}`).join('\n'),
    ]),
    ...restOfThread(summary).flatMap(paragraphsOf),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
