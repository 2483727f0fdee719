/** Statements and their clauses. Only queries have a grammar here, so nothing that parses can change anything. */
import { ExpressionParser } from './parse-expression.js';
import { Tokens } from './tokens.js';
import {
  type Body,
  type Name,
  type Node,
  type Ordering,
  type Query,
  type Relation,
  SELECT_ALL,
  type Select,
  type Statement,
} from './tree.js';

const WRITES =
  /^(insert|update|delete|drop|create|alter|truncate|copy|attach|install|load|pragma|set|call|merge|grant)$/;
const UNSUPPORTED = /^(full|natural|asof|semi|anti|except|intersect|qualify)$/;

class Parser {
  private readonly expressions: ExpressionParser;

  constructor(private readonly tokens: Tokens) {
    this.expressions = new ExpressionParser(tokens, () => this.query());
  }

  statement(): Statement {
    const { tokens } = this;
    const statement = this.request();
    if (tokens.accept(';') && tokens.peek().kind !== 'end') tokens.refuse('Run one query at a time.');
    if (tokens.peek().kind !== 'end') tokens.fail('the end of the query');
    return statement;
  }

  private request(): Statement {
    const { tokens } = this;
    if (tokens.accept('show', 'tables')) return { asks: 'tables' };
    if (tokens.accept('describe') || tokens.accept('desc') || tokens.accept('show', 'columns', 'from')) {
      if (tokens.sees('select') || tokens.sees('with')) return { asks: 'columns', query: this.query() };
      const body = { ...SELECT_ALL, from: this.relation() };
      return { asks: 'columns', query: { kind: 'query', with: [], body, orderBy: [] } };
    }
    if (tokens.sees('show')) tokens.refuse('Try SHOW TABLES, or DESCRIBE spans.');
    const asks = tokens.accept('explain', 'analyze') ? 'measures' : tokens.accept('explain') ? 'plan' : 'rows';
    return { asks, query: this.query() };
  }

  private after(...keywords: string[]): Node | undefined {
    if (!this.tokens.accept(keywords[0])) return undefined;
    this.tokens.expect(...keywords.slice(1));
    return this.expressions.parse();
  }

  private query(): Query {
    const { tokens } = this;
    return tokens.nested(() => {
      if (tokens.sees('with', 'recursive')) tokens.refuse('WITH RECURSIVE is not supported.');
      const named = tokens.accept('with') ? tokens.list(() => this.namedQuery()) : [];
      let body = this.term();
      for (let first = tokens.peek(); tokens.accept('union'); first = tokens.peek()) {
        const all = tokens.accept('all');
        tokens.deepen();
        body = { kind: 'union', ...tokens.since(first), all, left: body, right: this.term() };
      }
      const ordered = tokens.accept('order');
      if (ordered) tokens.expect('by');
      const orderBy = ordered ? tokens.list(() => this.ordering()) : [];
      const early = this.after('offset');
      const limit = tokens.accept('limit', 'all') ? undefined : this.after('limit');
      const offset = early ?? this.after('offset');
      const { key } = tokens.peek();
      if (key === 'fetch') tokens.refuse('FETCH is not supported. Use LIMIT.');
      if (UNSUPPORTED.test(key)) tokens.refuse(`${key.toUpperCase()} is not supported.`);
      return { kind: 'query', with: named, body, orderBy, limit, offset };
    });
  }

  private namedQuery(): Query['with'][number] {
    const name = this.tokens.name('a name');
    this.tokens.expect('as');
    return { name, query: this.bracketed() };
  }

  private bracketed(): Query {
    this.tokens.expect('(');
    const query = this.query();
    this.tokens.expect(')');
    return query;
  }

  private term(): Body {
    return this.tokens.sees('(') ? this.bracketed() : this.select();
  }

  private select(): Select {
    const { tokens } = this;
    if (WRITES.test(tokens.peek().key)) tokens.refuse('Queries are read-only, and start with SELECT, WITH or EXPLAIN.');
    tokens.expect('select');
    if (tokens.sees('top') && tokens.peek(1).kind === 'number') tokens.refuse('TOP is not supported. End with LIMIT.');
    if (tokens.sees('distinct', 'on'))
      tokens.refuse('DISTINCT ON is not supported. Use GROUP BY with arg_min or arg_max.');
    const distinct = !tokens.accept('all') && tokens.accept('distinct');
    const items: Select['items'] = [];
    do items.push({ node: this.expressions.parse(), alias: this.alias() });
    while (tokens.accept(',') && !tokens.sees('from'));
    const from = tokens.accept('from') ? this.joined() : undefined;
    const where = this.after('where');
    let groupBy: Select['groupBy'] = [];
    if (tokens.accept('group')) {
      tokens.expect('by');
      groupBy = tokens.accept('all') ? 'all' : tokens.list(() => this.expressions.parse());
    }
    return { kind: 'select', distinct, items, from, where, groupBy, having: this.after('having') };
  }

  private alias(): Name | undefined {
    const { tokens } = this;
    if (!tokens.accept('as')) return tokens.seesName() ? tokens.next() : undefined;
    const { kind, key } = tokens.peek();
    return (kind === 'word' && key !== 'from') || kind === 'string' ? tokens.next() : tokens.name('a name');
  }

  private relation(): Relation {
    const { tokens } = this;
    if (tokens.sees('(')) return { kind: 'subquery', query: this.bracketed(), alias: this.alias() };
    const name = tokens.name('a table');
    if (tokens.sees('(')) tokens.refuse('FROM takes a table or a subquery, not a function.', name);
    return { kind: 'table', name, alias: this.alias() };
  }

  private joined(): Relation {
    const { tokens } = this;
    for (let left = this.relation(); ; tokens.deepen()) {
      if (tokens.accept(',') || tokens.accept('cross', 'join')) {
        left = { kind: 'join', type: 'inner', left, right: this.relation(), using: [] };
        continue;
      }
      const type = (['inner', 'left', 'right'] as const).find((word) => tokens.accept(word));
      if (!type && !tokens.sees('join')) return left;
      tokens.accept('outer');
      tokens.expect('join');
      const right = this.relation();
      const using = tokens.accept('using', '(') ? tokens.list(() => tokens.name('a column')) : [];
      tokens.expect(using.length > 0 ? ')' : 'on');
      const on = using.length > 0 ? undefined : this.expressions.parse();
      left = { kind: 'join', type: type ?? 'inner', left, right, on, using };
    }
  }

  private ordering(): Ordering {
    const { tokens } = this;
    const { from, to } = tokens.peek();
    const node: Node = tokens.accept('all') ? { kind: 'star', from, to } : this.expressions.parse();
    const descending = !tokens.accept('asc') && tokens.accept('desc');
    return { node, descending, nullsFirst: !tokens.accept('nulls', 'last') && tokens.accept('nulls', 'first') };
  }
}

export function parse(query: string): Statement {
  return new Parser(new Tokens(query)).statement();
}
