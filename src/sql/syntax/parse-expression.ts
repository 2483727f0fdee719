/** Expressions, by precedence climbing. The precedences are PostgreSQL's and DuckDB's. */

import type { Value } from '../../engine/columns/vector.js';
import { type Span, suggest } from '../errors.js';
import { type Type, unitNamed } from '../values.js';
import type { Tokens } from './tokens.js';
import type { CallNode, Node, Query } from './tree.js';

const LEVELS = [
  ['or'],
  ['and'],
  [],
  ['is', 'isnull', 'notnull'],
  ['=', '==', '<>', '!=', '<', '<=', '>', '>='],
  ['not', 'between', 'in', 'like', 'ilike'],
  ['||', '->', '->>', '~', '!~'],
  ['+', '-'],
  ['*', '/', '//', '%'],
  ['^', '**'],
  [],
  ['::'],
];
const LEVEL_OF = new Map(LEVELS.flatMap((keys, level) => keys.map((key) => [key, level] as const)));
const [NOT_LEVEL, ABOVE_IN_LEVEL, SIGN_LEVEL] = [2, 6, 10];
const SYNONYMS = new Map(Object.entries({ '==': '=', '!=': '<>', '**': '^' }));

const TYPE_SPELLINGS: Partial<Record<Type, string>> = {
  boolean: 'boolean bool',
  integer: 'integer int bigint smallint tinyint hugeint int2 int4 int8 long ubigint uinteger',
  number: 'double float real float4 float8 decimal numeric',
  text: 'text varchar string char json',
  time: 'timestamp timestamptz datetime',
  date: 'date',
  interval: 'interval',
};
const TYPES = new Map(
  Object.entries(TYPE_SPELLINGS).flatMap(([type, names]) => names.split(' ').map((name) => [name, type as Type])),
);

export class ExpressionParser {
  constructor(
    private readonly tokens: Tokens,
    private readonly query: () => Query,
  ) {}

  /** Takes operators of `lowest` precedence and above. */
  parse(lowest = 0): Node {
    const { tokens } = this;
    return tokens.nested(() => {
      let node = this.prefixed();
      for (;;) {
        if (tokens.sees('at', 'time', 'zone')) tokens.refuse('AT TIME ZONE is not supported: every time is in UTC.');
        if (/^(regexp|rlike|contains|matches)$/.test(tokens.peek().key) && tokens.peek(1).kind === 'string') {
          tokens.refuse("Search text with LIKE '%timeout%', or with ~ and a regular expression.");
        }
        const level = LEVEL_OF.get(tokens.peek().key) ?? -1;
        if (level < lowest) return node;
        tokens.deepen();
        node = this.infixed(node, level);
      }
    });
  }

  private call(name: string, first: Span, ...args: Node[]): CallNode {
    return { kind: 'call', name, args, ...this.tokens.since(first) };
  }

  private literal(type: Type, value: Value, first: Span): Node {
    return { kind: 'literal', type, value, ...this.tokens.since(first) };
  }

  private negatedIf(negated: boolean, node: Node): Node {
    return negated ? this.call('not', node, node) : node;
  }

  private seesQuery(): boolean {
    return this.tokens.sees('select') || this.tokens.sees('with');
  }

  private closed<Inner>(inner: Inner): Inner {
    this.tokens.expect(')');
    return inner;
  }

  private prefixed(): Node {
    const { tokens } = this;
    const first = tokens.peek();
    if (tokens.accept('not')) return this.call('not', first, this.parse(NOT_LEVEL));
    if (tokens.accept('-')) return this.call('-', first, this.parse(SIGN_LEVEL));
    return tokens.accept('+') ? this.parse(SIGN_LEVEL) : this.primary();
  }

  private infixed(left: Node, level: number): Node {
    const { tokens } = this;
    const negated = tokens.accept('not');
    if (negated && !['between', 'in', 'like', 'ilike'].includes(tokens.peek().key)) tokens.fail('BETWEEN, IN or LIKE');
    const { key } = tokens.next();
    const operand = (): Node => this.parse(level + 1);
    switch (key) {
      case 'and':
      case 'or': {
        const args = [left, operand()];
        while (tokens.accept(key)) args.push(operand());
        return this.call(key, left, ...args);
      }
      case '::':
        return this.castTo(left, false, left);
      case 'is':
        return this.negatedIf(tokens.accept('not'), this.test(left, operand));
      case 'isnull':
      case 'notnull':
        return this.negatedIf(key === 'notnull', this.call('is null', left, left));
      case 'between': {
        const low = this.call('>=', left, left, operand());
        tokens.expect('and');
        return this.negatedIf(negated, this.call('and', left, low, this.call('<=', left, left, operand())));
      }
      case 'in': {
        tokens.expect('(');
        if (!this.seesQuery()) {
          return this.negatedIf(negated, this.call('in', left, left, ...this.closed(tokens.list(() => this.parse()))));
        }
        const query = this.closed(this.query());
        return this.negatedIf(negated, { kind: 'subquery', query, sought: left, ...tokens.since(left) });
      }
      case 'like':
      case 'ilike': {
        const args = [left, operand(), ...(tokens.accept('escape') ? [operand()] : [])];
        return this.negatedIf(negated, this.call(key, left, ...args));
      }
      case '~':
      case '!~':
        return this.negatedIf(key === '!~', this.call('regexp_matches', left, left, operand()));
      default:
        return this.call(SYNONYMS.get(key) ?? key, left, left, operand());
    }
  }

  /** What follows IS or IS NOT. */
  private test(left: Node, operand: () => Node): Node {
    const { tokens } = this;
    if (tokens.accept('null') || tokens.accept('unknown')) return this.call('is null', left, left);
    if (tokens.accept('distinct', 'from')) return this.call('is distinct from', left, left, operand());
    if (!tokens.sees('true') && !tokens.sees('false')) tokens.fail('NULL, TRUE, FALSE or DISTINCT FROM');
    return this.negatedIf(true, this.call('is distinct from', left, left, this.primary()));
  }

  private castTo(operand: Node, lenient: boolean, first: Span): Node {
    const { tokens } = this;
    const name = tokens.next();
    const type = TYPES.get(name.key) ?? tokens.refuse(`This is not a type.${suggest(name.text, TYPES.keys())}`, name);
    tokens.accept('precision') || tokens.accept('with', 'time', 'zone') || tokens.accept('without', 'time', 'zone');
    const sizes = tokens.accept('(') ? this.closed(tokens.list(() => this.primary())) : [];
    const cast: Node = { kind: 'cast', operand, type, lenient, ...tokens.since(first) };
    if (name.key !== 'decimal' && name.key !== 'numeric') return cast;
    return this.call('round', first, cast, sizes[1] ?? this.literal('integer', sizes.length === 0 ? 3 : 0, name));
  }

  private primary(): Node {
    const { tokens } = this;
    const first = tokens.peek();
    if (first.kind === 'string') return this.literal('text', tokens.next().text, first);
    if (first.kind === 'number') return this.number();
    if (tokens.accept('null')) return this.literal('null', null, first);
    if (tokens.accept('true') || tokens.accept('false')) return this.literal('boolean', +(first.key === 'true'), first);
    if (tokens.accept('*')) return { kind: 'star', ...tokens.since(first) };
    if (tokens.accept('case')) return this.caseOf(first);
    if (tokens.accept('current_timestamp')) return this.call('now', first);
    if (tokens.sees('exists', '(')) tokens.refuse('EXISTS is not supported. Use IN (SELECT …) or a join.');
    if (tokens.accept('(')) {
      const inner = this.seesQuery() ? ({ kind: 'subquery', query: this.query() } as const) : this.parse();
      return { ...this.closed(inner), ...tokens.since(first) };
    }
    const second = tokens.peek(1);
    if (first.key === 'interval' && (second.kind === 'string' || second.kind === 'number' || second.key === '(')) {
      return this.interval(tokens.next());
    }
    if (TYPES.has(first.key) && (second.kind === 'string' || tokens.sees('timestamp', 'with', 'time', 'zone'))) {
      const operand = this.literal('text', tokens.peek(second.kind === 'string' ? 1 : 4).text, first);
      const cast = this.castTo(operand, false, first);
      if (tokens.next().kind !== 'string') tokens.refuse('Expected a time in single quotes.', tokens.peek(-1));
      return { ...cast, ...tokens.since(first) };
    }
    if (second.key === '(' && (tokens.seesName() || ['cast', 'left', 'right'].includes(first.key)))
      return this.invocation();
    const name = tokens.name('an expression');
    if (!tokens.accept('.')) return { kind: 'name', column: name, ...tokens.since(first) };
    if (tokens.accept('*')) return { kind: 'star', table: name, ...tokens.since(first) };
    return { kind: 'name', table: name, column: tokens.name('a column'), ...tokens.since(first) };
  }

  /** A unit that touches its number, as in `10s`, makes an interval. Standard SQL would take it for an alias. */
  private number(): Node {
    const { tokens } = this;
    const first = tokens.next();
    const value = Number(first.text.replaceAll('_', ''));
    const after = tokens.peek();
    if (after.kind !== 'word' || after.from > first.to) {
      return this.literal(/[.e]/i.test(first.text) ? 'number' : 'integer', value, first);
    }
    const unit = unitNamed(tokens.next().key) ?? tokens.refuse('This is not a number.', tokens.since(first));
    return this.literal('interval', value * unit.ms, first);
  }

  private interval(first: Span): Node {
    const { tokens } = this;
    const amount = this.primary();
    if (/^(month|year)s?$/.test(tokens.peek().key)) tokens.refuse('Months and years vary in length. Use days.');
    const unit = unitNamed(tokens.peek().key);
    const isBare = amount.kind !== 'literal' || (amount.type !== 'interval' && !Number.isNaN(Number(amount.value)));
    if (!isBare) return { kind: 'cast', operand: amount, type: 'interval', lenient: false, ...tokens.since(first) };
    if (!unit) return tokens.fail('a unit such as SECONDS');
    tokens.next();
    return this.call(`to_${unit.name}s`, first, amount);
  }

  private caseOf(first: Span): Node {
    const { tokens } = this;
    const subject = tokens.sees('when') ? undefined : this.parse();
    const args: Node[] = [];
    tokens.expect('when');
    do {
      const when = this.parse();
      tokens.expect('then');
      args.push(subject ? { ...this.call('=', when, subject, when), to: when.to } : when, this.parse());
    } while (tokens.accept('when'));
    args.push(tokens.accept('else') ? this.parse() : this.literal('null', null, first));
    tokens.expect('end');
    return this.call('case', first, ...args);
  }

  private invocation(): Node {
    const { tokens } = this;
    const first = tokens.next();
    const name = first.text.toLowerCase();
    tokens.expect('(');
    if (name === 'cast' || name === 'try_cast') {
      const operand = this.parse();
      tokens.expect('as');
      return { ...this.closed(this.castTo(operand, name === 'try_cast', first)), ...tokens.since(first) };
    }
    const distinct = tokens.accept('distinct');
    const args = this.argumentsOf(name);
    if (tokens.sees('order', 'by'))
      tokens.refuse('ORDER BY inside an aggregate is not supported. Order a subquery instead.');
    tokens.expect(')');
    if (tokens.accept('within', 'group', '(', 'order', 'by')) args.unshift(this.closed(this.parse()));
    let filter: Node | undefined;
    if (tokens.accept('filter', '(')) {
      tokens.accept('where');
      filter = this.closed(this.parse());
    }
    if (tokens.sees('over')) tokens.refuse('OVER is not supported. Group by tumble() or hop(), or join to a subquery.');
    return { ...this.call(name, first, ...args), distinct, filter };
  }

  /** A few functions part their arguments with keywords. */
  private argumentsOf(name: string): Node[] {
    const { tokens } = this;
    if (tokens.sees(')')) return [];
    if (name === 'extract') {
      const part = tokens.next();
      const field = this.literal('text', part.text, part);
      tokens.expect('from');
      return [field, this.parse()];
    }
    const args = [this.parse(name === 'position' ? ABOVE_IN_LEVEL : 0)];
    if (name === 'position' && tokens.accept('in')) return [this.parse(), ...args];
    const isSubstring = name.startsWith('substr');
    while (tokens.accept(',') || (isSubstring && (tokens.accept('from') || tokens.accept('for'))))
      args.push(this.parse());
    return args;
  }
}
