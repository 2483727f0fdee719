/** Splits a query into words, numbers, texts and signs. */
import { QueryError, type Span, suggest } from '../errors.js';
import type { Name } from './tree.js';

export interface Token extends Span {
  kind: 'word' | 'quoted' | 'string' | 'number' | 'symbol' | 'end';
  text: string;
  /** A word in lower case, or a symbol. Empty for the rest, so that quoted text is never taken for a keyword. */
  key: string;
}

const LONGEST_QUERY = 100_000;
const DEEPEST_NESTING = 200;

/** Phones and Slack turn straight quotes into curly ones. Inside straight quotes, curly ones are ordinary text. */
const TOKEN = new RegExp(
  [
    /(?<space>[\s\u200b]+|--[^\n]*|\/\*[\s\S]*?\*\/)/,
    /(?<word>[\p{L}_][\p{L}\p{N}_$]*)/u,
    /(?<number>(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)/,
    /(?<string>'(?:[^']|'')*'|[‘’](?:[^‘’']|[‘’']{2})*[‘’'])/,
    /(?<quoted>"(?:[^"]|"")*"|[“”][^“”"]*[“”"]|`[^`]*`)/,
    /(?<symbol>->>|->|::|<=|>=|<>|!=|==|\|\||\/\/|\*\*|!~|\/(?!\*)|[-+*%^=<>(),.;~])/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'uy',
);

/** Words that are a name only when quoted. */
const RESERVED = new Set(
  `all and anti as asc asof between by case cast cross desc distinct else except false fetch from full group having ilike
  in inner intersect is join left like limit natural not null offset on or order outer over qualify right select semi
  then true union using when where with`.split(/\s+/),
);

function unquote(raw: string): string {
  const doubled = raw[0] === "'" ? /''/g : raw[0] === '"' ? /""/g : /[‘’']{2}/g;
  return raw.slice(1, -1).replace(doubled, raw[0] === '"' ? '"' : "'");
}

function tokenize(query: string): Token[] {
  if (query.length > LONGEST_QUERY) {
    const message = `A query may have at most ${LONGEST_QUERY.toLocaleString('en')} characters.`;
    throw new QueryError(message, { from: LONGEST_QUERY, to: query.length });
  }
  const tokens: Token[] = [];
  for (let from = 0; from < query.length; from = TOKEN.lastIndex) {
    TOKEN.lastIndex = from;
    const found = Object.entries(TOKEN.exec(query)?.groups ?? {}).find(([, raw]) => raw !== undefined);
    if (!found) {
      const opened = /['"‘’“”`]/.test(query[from]) ? 'quote' : query[from] === '/' ? 'comment' : '';
      const message = opened ? `This ${opened} is never closed.` : 'This character has no meaning in a query.';
      throw new QueryError(message, { from, to: from + 1 });
    }
    const [kind, raw] = found as [Token['kind'] | 'space', string];
    if (kind === 'space') continue;
    const text = kind === 'string' || kind === 'quoted' ? unquote(raw) : raw;
    const key = kind === 'word' || kind === 'symbol' ? raw.toLowerCase() : '';
    tokens.push({ kind, text, key, from, to: from + raw.length });
  }
  const end = tokens.at(-1)?.to ?? 0;
  return [...tokens, { kind: 'end', text: '', key: '', from: end, to: end }];
}

/** A query's tokens, and the parser's place among them. */
export class Tokens {
  private readonly tokens: Token[];
  private at = 0;
  private depth = 0;

  constructor(query: string) {
    this.tokens = tokenize(query);
  }

  peek(ahead = 0): Token {
    return this.tokens[Math.max(0, Math.min(this.at + ahead, this.tokens.length - 1))];
  }

  next(): Token {
    this.at++;
    return this.peek(-1);
  }

  /** From the start of `first` to the end of what has been taken. */
  since(first: Span): Span {
    return { from: first.from, to: this.peek(-1).to };
  }

  sees(...keys: string[]): boolean {
    return keys.every((key, ahead) => this.peek(ahead).key === key);
  }

  /** Takes these keywords or symbols if all of them come next. */
  accept(...keys: string[]): boolean {
    const seen = this.sees(...keys);
    if (seen) this.at += keys.length;
    return seen;
  }

  expect(...keys: string[]): void {
    for (const key of keys) if (!this.accept(key)) this.fail(key.toUpperCase());
  }

  seesName(): boolean {
    const { kind, key } = this.peek();
    return kind === 'quoted' || (kind === 'word' && !RESERVED.has(key));
  }

  name(what: string): Name {
    return this.seesName() ? this.next() : this.fail(what);
  }

  list<Item>(item: () => Item): Item[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }

  /** Everything that recurses goes through here, so that no query can overflow the stack. */
  nested<Result>(parse: () => Result): Result {
    const outer = this.depth;
    this.deepen();
    const result = parse();
    this.depth = outer;
    return result;
  }

  /** For a chain such as `a + b + c`, which is parsed in a loop and yet makes a deep tree. */
  deepen(): void {
    if (++this.depth > DEEPEST_NESTING) this.refuse(`A query may nest or chain at most ${DEEPEST_NESTING} deep.`);
  }

  refuse(message: string, span: Span = this.peek()): never {
    throw new QueryError(message, span);
  }

  fail(expected: string): never {
    const [previous, token] = [this.peek(-1), this.peek()];
    // A misspelt keyword is often taken for an alias, and the trouble shows one token later.
    const keywords = [...RESERVED].filter(({ length }) => length > 3).map((word) => word.toUpperCase());
    for (const { kind, key, text, ...span } of [token, previous]) {
      const advice = kind === 'word' && key.length > 3 && !RESERVED.has(key) ? suggest(text, keywords) : '';
      if (advice) this.refuse(`"${text}" is not expected here.${advice}`, span);
    }
    const found = token.kind === 'end' ? 'the query ends' : `found "${token.text.slice(0, 40)}"`;
    return this.refuse(`Expected ${expected}, but ${found}.`);
  }
}
