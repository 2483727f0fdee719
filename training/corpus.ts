/** Reads the labelled threads and single messages that the classifier learns from. README.md gives their format. */
import { readdirSync, readFileSync } from 'node:fs';
import type { Post } from '../src/summary/classifier/context-features.js';
import type { Label } from '../src/summary/classifier/labels.js';

export interface LabelledMessage {
  text: string;
  isApp: boolean;
  labels: Label[];
}

export type LabelledPost = Post & LabelledMessage;

export interface LabelledThread {
  title: string;
  posts: LabelledPost[];
}

const LETTERS: Record<string, Label> = {
  F: 'first_report',
  I: 'impact',
  C: 'cause',
  M: 'mitigation',
  R: 'all_clear',
  A: 'action_items',
  N: 'setback',
};

function messageOf(line: string, isApp: boolean): LabelledMessage {
  const [, letters, text] = /^(-|[FICMRAN]+) (.+)$/.exec(line) ?? [];
  if (!text) throw new Error(`Not a labelled message: ${line}`);
  return { text: text.replaceAll('\\n', '\n'), isApp, labels: [...letters].flatMap((letter) => LETTERS[letter] ?? []) };
}

function postOf(line: string): LabelledPost {
  const [minute, author, ...rest] = line.split(' ');
  return { time: Number(minute) * 60_000, author, ...messageOf(rest.join(' '), author === 'bot') };
}

/** Each heading, with the lines under it. */
function sectionsIn(path: string): string[][] {
  const sections = readFileSync(new URL(path, import.meta.url), 'utf8').split(/^# /m);
  return sections.slice(1).map((section) => section.trim().split(/\r?\n/));
}

export function readThreads(folder: 'threads' | 'held-out' = 'threads'): LabelledThread[] {
  return readdirSync(new URL(folder, import.meta.url))
    .sort()
    .flatMap((name) => sectionsIn(`${folder}/${name}`))
    .map(([title, ...lines]) => ({ title, posts: lines.map(postOf) }));
}

export function readMessages(): LabelledMessage[] {
  return sectionsIn('messages.txt').flatMap(([heading, ...lines]) =>
    lines.map((line) => messageOf(line, heading === 'From apps')),
  );
}
