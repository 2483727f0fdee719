import fc from 'fast-check';

type Text = fc.Arbitrary<string>;

/** Fills each hole of a template from its arbitrary. */
function sql(parts: TemplateStringsArray, ...holes: fc.Arbitrary<string | number>[]): Text {
  return fc.tuple(...holes).map((values) => String.raw(parts, ...values));
}

const oneOf = (...texts: string[]) => fc.constantFrom(...texts);
const sometimes = (text: Text) => fc.oneof(fc.constant(''), text, text);
const moment = fc.integer({ min: 0, max: 260 }).map((s) => `timestamptz '2026-03-02 10:00:00' + interval ${s} second`);
const compare = oneOf('=', '<>', '<', '<=', '>', '>=');
const not = oneOf('', 'not ');

function grammar(columns: Record<'number' | 'text' | 'time' | 'flag', string[]>) {
  const depth = { maxDepth: 3, depthIdentifier: 'expression' };
  return fc.letrec<Record<'number' | 'text' | 'time' | 'condition', string>>((tie) => {
    const [number, text, time, condition] = [tie('number'), tie('text'), tie('time'), tie('condition')];
    return {
      // Eighths add and multiply exactly, so sums cannot depend on the order of rows.
      number: fc.oneof(
        depth,
        oneOf(...columns.number, ...columns.number, '0e0', '2e0', '2.5e1', '1e2', 'null::double'),
        sql`(${number}${oneOf('+', ' - ')}${number})`,
        sql`${number}*${oneOf('2', '0.5')}-1`,
        sql`${oneOf('abs', 'floor', 'round', ' -')}(${number})`,
        sql`${oneOf('coalesce', 'nullif', 'greatest')}(${number}, ${number})`,
        sql`length(${text})::double`,
        sql`case when ${condition} then ${number} ${sometimes(sql`else ${number}`)} end`,
      ),
      text: fc.oneof(
        depth,
        oneOf(...columns.text, ...columns.text, "'cart'", "'server'", "''", 'null::text'),
        sql`(${text} || ${text})`,
        sql`lower(${text})`,
        sql`substr(${text}, ${fc.integer({ min: 1, max: 4 })}, 3)`,
        sql`coalesce(${text}, ${text})`,
        sql`case when ${condition} then ${text} else ${text} end`,
      ),
      time: fc.oneof(
        depth,
        oneOf(...columns.time),
        sql`tumble(${time}, interval '${fc.integer({ min: 1, max: 70 })} seconds')`,
        sql`${time} ${oneOf('+', '-')} interval '1500 milliseconds'`,
      ),
      condition: fc.oneof(
        depth,
        sql`${oneOf(...columns.number)} ${compare} ${fc.integer({ min: 0, max: 300 })}`,
        oneOf(...columns.flag),
        sql`${number} ${compare} ${number}`,
        sql`${text} ${compare} ${text}`,
        sql`${time} ${compare} ${moment}`,
        sql`${moment} ${compare} ${time}`,
        sql`${number} ${not}between ${number} and ${number}`,
        sql`${text} ${not}in ('cart', 'client'${oneOf('', ', null', `, ${columns.text[0]}`)})`,
        sql`${text} ${not}${oneOf('like', 'ilike')} ${oneOf("'%c%t'", "'s_%'", "'%'", "'_a%t%'", "'cart'")}`,
        sql`${fc.oneof(number, text)} is ${not}null`,
        sql`(${condition} ${oneOf('and', 'or')} ${condition} ${oneOf('and', 'or')} ${condition})`,
        sql`not (${condition})`,
      ),
    };
  });
}

const spans = grammar({
  number: ['duration_ms'],
  text: ['service', 'kind', 'operation'],
  time: ['time'],
  flag: ['error'],
});
const derived = grammar({ number: ['n'], text: ['k'], time: ['t'], flag: ['n > 100'] });
const joined = grammar({
  number: ['s.duration_ms'],
  text: ['s.kind', 'd.version', 'd.service'],
  time: ['s.time', 'd.time'],
  flag: ['s.error'],
});

const where = ({ condition }: typeof spans) => sometimes(sql`where ${condition}`);
const direction = oneOf('', 'desc', 'nulls first', 'desc nulls first');
const limit = sometimes(sql`limit ${fc.integer({ min: 0, max: 40 })} ${oneOf('', 'offset 3')}`);
const ordered = sql`order by 1 ${direction}, 2 ${direction}, 3 ${direction} ${limit}`;
const anything = fc.oneof(spans.number, spans.text, spans.time, sql`(${spans.condition})`);
const aggregate = sql`${fc.oneof(
  fc.constant('count(*)'),
  sql`${oneOf('count', 'min', 'max')}(${oneOf('', 'distinct ')}${anything})`,
  sql`${oneOf('sum', 'avg')}(${oneOf('', 'distinct ')}${spans.number})`,
)} ${oneOf('', '', 'filter (where error)', 'filter (where duration_ms > 490)')}`;
const inner = fc.oneof(
  sql`select ${spans.text} k, ${spans.time} t, ${spans.number} n from spans ${where(spans)} ${sometimes(ordered)}`,
  sql`select ${spans.text} k, ${spans.time} t, sum(${spans.number}) n from spans ${where(spans)} group by k, t`,
  sql`select max(kind) k, min(time) t, count(*)::double n from spans ${where(spans)}`,
);
const interval = fc.oneof(
  sql`s.time between d.time - interval ${fc.nat(3)} second and d.time + interval ${fc.nat(20)} second`,
  sql`s.time ${oneOf('>', '>=')} d.time and d.time + interval ${fc.nat(20)} second ${oneOf('>', '>=')} s.time`,
  sql`d.time <= s.time and s.time - d.time ${oneOf('<', '<=')} interval ${fc.nat(20)} second`,
);
const sides = sql`${oneOf('deployments d join spans s', 'deployments d left join spans s', 'spans s left join deployments d')}`;

export const QUERIES = {
  projections: sql`select ${oneOf('', 'distinct')} ${anything}, ${anything}, ${anything} from spans ${where(spans)} ${sometimes(ordered)}`,
  groups: sql`select ${anything} a, ${anything} b, ${aggregate} c from spans ${where(spans)} group by a, 2
    ${oneOf('', 'having count(*) > 2', 'having c is not null and a is not null')} ${sometimes(ordered)}`,
  totals: sql`select ${aggregate}, ${aggregate} from spans ${where(spans)}`,
  subqueries: sql`select ${derived.text}, t, ${derived.number} from (${inner}) ${where(derived)} ${sometimes(ordered)}`,
  joins: sql`select d.version, s.span_id, ${joined.number} from ${sides}
    on ${oneOf('', 's.service = d.service and')} ${interval} ${sometimes(sql`and ${joined.condition}`)} ${where(joined)}`,
};

export const PERCENTILES = sql`select ${spans.text}, tumble(time, interval ${fc.integer({ min: 1, max: 200 })} second),
  ${oneOf('p50', 'p95', 'p99')}(${spans.number}) from spans ${where(spans)} group by 1, 2 order by 1, 2`;
