/** `sql`: works out which incident a query is about, and posts its result. */
import { counted, formatClock } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import type { SqlInput, SqlOutput } from '../../jobs/tasks/sql.js';
import { incidentsInUse } from '../../replay/history.js';
import { suggest } from '../../sql/errors.js';
import { narrowPointer } from '../../sql/narrow-table.js';
import { SCHEMAS } from '../../sql/table-provider.js';
import { channelHistory, latestReplay } from '../../store/replays.js';
import {
  code,
  fixedWidth,
  markdown,
  markdownLines,
  mention,
  notice,
  paragraph,
  quotation,
  smallPrint,
} from '../blocks.js';
import type { Feature, Request, Task } from '../feature.js';
import { subjectOf, UNTIL_THE_REVEAL } from '../incidents.js';
import { sqlLimits } from '../sql-limits.js';

interface Asked extends SqlInput {
  user: string;
  /** The thread that the person asked in. A mistake goes there, or else to the channel. */
  askedIn?: string;
  /** The incident's. */
  name?: string;
}

/** Text that starts like this is all query, even one that will be refused. */
const STATEMENT =
  /^(?:[(`]|--|\/\*|(?:select|with|explain|insert|update|delete|drop|create|alter|truncate|copy|from|show|describe)\b(?!-))/i;
const EXAMPLE =
  "SELECT tumble(time, INTERVAL '10 seconds') AS t, service, p99(duration_ms) FROM spans GROUP BY t, service";

function rowCount({ rows, shown, hasMore, csv }: SqlOutput): string {
  const count = counted(rows, 'row');
  if (!csv) return count;
  const where = hasMore ? `the file has the first ${count}, and there are more` : `the file has all ${count} in full`;
  return `${shown} shown; ${where}`;
}

const sqlTask: Task<Asked, SqlOutput> = {
  name: 'sql',
  async done({ bot, input: { user, name, dir, listed = [], cursor, query }, place, output }) {
    const isInGame = await incidentsInUse(bot.db, place, 'inGame');
    if ((await Promise.all([dir, ...listed].map((each) => each && isInGame(each)))).some(Boolean))
      throw new InputError(UNTIL_THE_REVEAL);
    const { lines, picture, csv } = output;
    const blocks = [
      quotation(query),
      ...(lines.length > 0 ? [fixedWidth(lines)] : []),
      smallPrint(
        rowCount(output),
        output.day !== undefined && `times are on ${output.day}, UTC`,
        output.notes.length > 0 && output.notes.join(' '),
        name !== undefined && code(name),
        cursor !== undefined && `as known at ${formatClock(cursor)} UTC`,
        `asked by ${mention(user)}`,
      ),
    ];
    await bot.outbox.post(place, {
      text: notice(`Query result: ${rowCount(output)}`),
      blocks,
      picture,
      files: csv && [csv],
    });
  },
  async failed({ bot, input, place, reason }) {
    const [message, ...pointer] = reason.split('\n');
    const blocks = [paragraph(message), ...(pointer.length > 0 ? [fixedWidth(narrowPointer(pointer))] : [])];
    await bot.outbox.post(
      { ...place, onlyFor: input.user, threadTs: input.askedIn },
      { text: notice(message, 1000), blocks },
    );
  },
};

/** Splits off the incident's name, if there is one, and takes the query out of its code block. */
function readRequest(text: string): { name: string; query: string } {
  const [first] = text.split(/\s/, 1);
  const isQuotedName = /^`[^`]+`$/.test(first);
  const isQuery = !isQuotedName && (STATEMENT.test(text) || first === text);
  const query = (isQuery ? text : text.slice(first.length)).trim();
  return { name: isQuery ? '' : first, query: query.replace(/^(```|`)(?:sql\n)?(.*)\1$/s, '$2').trim() };
}

/** With no name and no thread to go by: the channel's latest replay, and every incident that it can see. */
async function channelSubject({ bot, place }: Request): Promise<Partial<Asked>> {
  // The list's times would say which incident a game is on, and so would leaving that one out.
  if ([...(await channelHistory(bot.db, place)).values()].some(({ inGame }) => inGame))
    throw new InputError(UNTIL_THE_REVEAL);
  const listed = (await bot.catalogue.list(place)).entries.map(({ dir }) => dir);
  const replay = await latestReplay(bot.db, place);
  if (!replay || !listed.includes(replay.incident.dir)) return { listed };
  return { listed, name: replay.incident.name, dir: replay.incident.dir, cursor: replay.cursor, scorer: bot.scorer };
}

function explainUse(request: Request): Promise<void> {
  const tables = Object.entries(SCHEMAS).map(
    ([table, columns]) => `*${table}*: ${code(Object.keys(columns).join(', '), 300)}`,
  );
  const text = "Type `/faultline sql INCIDENT QUERY`, or `@faultline sql QUERY` in a replay's thread. For example:";
  return request.tell({
    text,
    blocks: [markdown(text), fixedWidth([`/faultline sql guided ${EXAMPLE}`]), ...markdownLines(tables)],
  });
}

async function sql(request: Request): Promise<void> {
  const { bot, place, user, text } = request;
  if (/^(help)?$/i.test(text) || (await bot.catalogue.has(place, text))) return explainUse(request);
  let { name, query } = readRequest(text);
  // `SELCT 1` is a misspelt query, not a query on an incident called SELCT.
  if (suggest(name, ['SELECT', 'EXPLAIN']) && !(await bot.catalogue.has(place, name))) [name, query] = ['', text];
  const subject = (await subjectOf(request, name)) ?? (await channelSubject(request));
  await request.run(sqlTask, {
    ...subject,
    user,
    askedIn: request.privatePlace.threadTs,
    query,
    limits: bot.config.section('sql', sqlLimits),
  });
}

export const feature: Feature = {
  commands: {
    sql: { usage: '[incident] QUERY', help: "Query the telemetry. In a replay's thread, as of its cursor", run: sql },
  },
  tasks: [sqlTask],
};
