/** The mapping files of R8 and ProGuard. */
import type { Frame } from '../trace.js';

interface Method {
  /** With its class. */
  name: string;
  /** The obfuscated lines that it covers, if the mapping says. */
  range: [from: number, to: number] | null;
  /** The first original line, and whether the range maps line by line. */
  line: number | null;
  isLineByLine: boolean;
}

interface MappedClass {
  name: string;
  methods: Map<string, Method[]>;
}

export interface Mapping {
  /** By obfuscated name. */
  classes: Map<string, MappedClass>;
  /** By original name, where R8 recorded one. */
  files: Map<string, string>;
}

export const CLASS_LINE = /^([^\s#]+) -> (\S+):\r?$/m;
const METHOD_LINE = /^\s+(?:(\d+):(\d+):)?\S+ ([^\s(]+)\(.*\)(?::(\d+)(?::(\d+))?)? -> (\S+)/;
const FILE_LINE = /^\s*#.*"fileName": ?"([^"]+)"/;

export function readMapping(text: string): Mapping {
  const mapping: Mapping = { classes: new Map(), files: new Map() };
  let current: MappedClass = { name: '', methods: new Map() };
  for (const line of text.split('\n')) {
    const method = METHOD_LINE.exec(line);
    if (method) {
      const [, from, to, name, first, last, obfuscated] = method;
      const methods = current.methods.get(obfuscated) ?? [];
      methods.push({
        name: name.includes('.') ? name : `${current.name}.${name}`,
        range: from === undefined ? null : [Number(from), Number(to)],
        line: first === undefined ? null : Number(first),
        isLineByLine: last !== undefined && last !== first,
      });
      current.methods.set(obfuscated, methods);
      continue;
    }
    const file = FILE_LINE.exec(line);
    const named = CLASS_LINE.exec(line);
    if (file) mapping.files.set(current.name, file[1]);
    else if (named) {
      current = { name: named[1], methods: new Map() };
      mapping.classes.set(named[2], current);
    }
  }
  return mapping;
}

/** The lines that a frame stands for: several where calls were inlined. Null if its class is not in the mapping. */
export function retrace({ classes, files }: Mapping, { name, line, text }: Frame): string | null {
  const dot = name.lastIndexOf('.');
  const mapped = classes.get(name.slice(0, dot));
  if (!mapped) return null;
  const candidates = mapped.methods.get(name.slice(dot + 1)) ?? [];
  const exact = candidates.filter(({ range }) => range && line !== undefined && range[0] <= line && line <= range[1]);
  // With no line to go by, methods that share a name cannot be told apart, and naming one would be a guess.
  const isCertain = new Set(candidates.map((method) => method.name)).size === 1;
  const unmapped: Method = { name: mapped.name + name.slice(dot), range: null, line: null, isLineByLine: false };
  const methods = exact.length > 0 ? exact : [isCertain ? candidates[0] : unmapped];
  return methods
    .map((method) => {
      const owner = method.name.slice(0, method.name.lastIndexOf('.'));
      const file = files.get(owner) ?? `${owner.replace(/^.*\.|\$.*/g, '')}.java`;
      const offset = method.isLineByLine && method.range && line ? line - method.range[0] : 0;
      const original = method.line === null ? line : method.line + offset;
      return `${/^\s*/.exec(text)?.[0]}at ${method.name}(${file}${original === undefined ? '' : `:${original}`})`;
    })
    .join('\n');
}
