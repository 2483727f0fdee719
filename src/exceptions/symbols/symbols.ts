/** Restores real names before fingerprinting, since minified names and addresses change with every build. */
import { existsSync, readFileSync } from 'node:fs';
import { basename, resolve, sep } from 'node:path';
import { InputError } from '../../common/input-error.js';
import { forEachFile } from '../../ingest/files.js';
import { baseName } from '../frames.js';
import type { Resolver } from '../tally.js';
import { FAMILIES, type Frame, type Trace } from '../trace.js';
import { Symbolizer } from './llvm.js';
import { CLASS_LINE, readMapping, retrace } from './r8.js';
import { readSourceMap, unminify } from './source-map.js';

/** Of several files that could serve, the one in a folder named after the version. Guessing would give wrong names. */
function forVersion(paths: string[] | undefined, version: string): string | undefined {
  if (paths?.length === 1) return paths[0];
  const names = [version, version.split(' ')[0]];
  const matching = paths?.filter((path) => path.split(sep).some((part) => names.includes(part)));
  return matching?.length === 1 ? matching[0] : undefined;
}

/** Reads each file when it is first needed. */
function loader<Content>(
  kind: string,
  parse: (text: string) => Content,
): (path: string | undefined) => Content | undefined {
  const loaded = new Map<string, Content>();
  return (path) => {
    if (path === undefined) return undefined;
    try {
      if (!loaded.has(path)) loaded.set(path, parse(new TextDecoder().decode(readFileSync(path))));
    } catch (cause) {
      throw new InputError(`${path} cannot be read as ${kind}.`, { cause });
    }
    return loaded.get(path);
  };
}

function withLines(text: string, frames: Frame[], lines: (string | null)[]): string {
  const replacements = new Map(frames.map((frame, index) => [frame.text, lines[index]]));
  return text.replace(/.+/g, (line) => replacements.get(line) ?? line);
}

/**
 * Makes a resolver from source maps, R8 mappings and native binaries, in files or folders. Names in a trace are only
 * looked up among these files: nothing is fetched, and no path from a log is opened.
 */
export async function loadSymbols(paths: readonly string[], warn: (text: string) => void): Promise<Resolver> {
  const byName = new Map<string, string[]>();
  const binaries: string[] = [];
  const mappings: string[] = [];
  await forEachFile(paths, async ({ name, head }) => {
    if (!existsSync(name)) return;
    const path = resolve(name);
    const isBinary = head.toString('latin1', 0, 4) === '\x7fELF';
    const key = basename(path).replace(/\.debug$/, '');
    if (isBinary) binaries.push(path);
    if (isBinary || name.endsWith('.map')) byName.set(key, [...(byName.get(key) ?? []), path]);
    else if (CLASS_LINE.test(head.toString())) mappings.push(path);
  });
  if (byName.size + mappings.length === 0) {
    throw new InputError(
      `There is no source map, R8 mapping or ELF binary in ${paths.join(', ')}. Archives must be unpacked.`,
    );
  }
  const sourceMapAt = loader('a source map', readSourceMap);
  const mappingAt = loader('an R8 mapping', readMapping);
  const symbolizer = new Symbolizer(warn);

  function javascript(frames: Frame[], text: string, version: string): string {
    const mapName = (url: string): string => `${baseName(url.replace(/[?#].*/, ''))}.map`;
    const lines = unminify(frames, (url) => sourceMapAt(forVersion(byName.get(mapName(url)), version)));
    return withLines(text, frames, lines);
  }

  function jvm({ chain }: Trace, frames: Frame[], text: string, version: string): string {
    const mapping = mappingAt(forVersion(mappings, version));
    if (!mapping) return text;
    const types = new Set(chain.map(({ type }) => type));
    const retyped = text.replace(
      /(?<![\w$.])[\w$.]+(?=:|$)/gm,
      (name) => (types.has(name) && mapping.classes.get(name)?.name) || name,
    );
    const lines = frames.map((frame) => retrace(mapping, frame));
    return withLines(retyped, frames, lines);
  }

  function native(frames: Frame[], text: string, version: string): string {
    const binaryOf = ({ file }: Frame): string | undefined =>
      forVersion(file ? byName.get(baseName(file)) : binaries, version);
    const unnamed = frames.filter(({ name, address }) => name === '' && address !== undefined);
    let named = text;
    for (const binary of new Set(unnamed.map(binaryOf))) {
      const within = unnamed.filter((frame) => binaryOf(frame) === binary);
      if (binary) named = withLines(named, within, symbolizer.lines(binary, within));
    }
    return named;
  }

  return (trace, text, version) => {
    const frames = trace.chain.flatMap(({ frames, suppressed = [] }) => [...frames, ...suppressed]);
    let resolved = text;
    if (trace.language === 'javascript') resolved = javascript(frames, text, version);
    else if (trace.language === 'cpp' || frames[0]?.address !== undefined) resolved = native(frames, text, version);
    else if (FAMILIES[trace.language] === 'jvm') resolved = jvm(trace, frames, text, version);
    return resolved === text ? null : resolved;
  };
}
