import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { exceptionIn } from '../../src/exceptions/find.js';
import { fingerprintOf } from '../../src/exceptions/fingerprint.js';
import { redactedTables, tallyPaths } from '../../src/exceptions/read/read.js';
import { Tally } from '../../src/exceptions/tally.js';
import { readTable } from '../../src/incident/table-reader.js';
import { importFiles } from '../../src/ingest/import.js';
import { scratch } from '../support/paths.js';
import { fixture, tracesIn } from './support.js';

const T = '2026-03-02T10:00:00.000Z';
const TAG = '[0a1b2c3d-0000-4000-8000-000000000000]';
const FATAL = `F, [2026-03-02T10:00:00.000000 #41] FATAL -- : ${TAG}`;
const CLOSING = 'System.InvalidOperationException in Shop.Stock.Take';
const DOTNET = [`2 ${CLOSING}`, '1 System.NullReferenceException in Shop.Tax.Rate'];
const PHP = ['2 RuntimeException in Shop\\Stock->take', '1 Error in Shop\\Basket::tax'];
const PHP_FILES = ['2 RuntimeException in shop.php', '1 Error in shop.php'];
const RUST = ['2 panic in shop::stock::take', '1 panic in shop::Basket::tax'];

/** What the runtimes really printed, and each file's groups. */
const REAL: Record<string, string[]> = {
  'dotnet/console': DOTNET,
  'dotnet/json': DOTNET,
  'dotnet/systemd': DOTNET,
  'dotnet/crash': [`1 ${CLOSING}`],
  'dotnet/aggregate': ['1 System.AggregateException in Shop.Stock.Take'],
  'dotnet/overflow': ['1 System.StackOverflowException in Shop.Program.Deep'],
  'ruby/logger': ['2 Shop::SaleFailed in shop.close', '1 NoMethodError in shop.tax'],
  'ruby/full-message': ['2 Shop::SaleFailed in shop.fetch', '1 NoMethodError in shop.tax'],
  'ruby/crash': ['1 Shop::SaleFailed in shop.fetch'],
  'ruby/thread': ['1 NoMethodError in shop.tax'],
  'ruby/overflow': ['1 SystemStackError in shop.deep'],
  'php/errorlog': [PHP[0], '2 Error in Shop\\Basket::tax'],
  'php/crash': ['1 RuntimeException in Shop\\Stock->take'],
  'php/memory': ['1 Fatal error in shop.php'],
  'php/monolog': PHP_FILES,
  'php/monolog-json': PHP_FILES,
  'php/monolog-traces': PHP,
  'rust/no-backtrace': ['2 panic in src/main.rs', '1 panic in src/main.rs'],
  'rust/backtrace': RUST,
  'rust/full': RUST,
};

const PHP_CRASH = `PHP Fatal error:  Uncaught TypeError: Shop\\Tax::rate(): Argument #1 ($region) must be of type string, null given, called in /app/Basket.php on line 9 and defined in /app/Tax.php:4
Stack trace:
#0 /app/Basket.php(9): Shop\\Tax::rate(NULL)
#1 {main}
  thrown in /app/Tax.php on line 4`;

/** One exception each, written after the layouts that these libraries and servers have. */
const WRITTEN: Record<string, [text: string, group: string]> = {
  Serilog: [
    '[10:00:00 ERR] HTTP GET /cart responded 500\nNpgsql.PostgresException (0x80004005): 40P01: deadlock detected\n\nDETAIL: hidden\n   at Npgsql.NpgsqlDataReader.NextResult(Boolean async)\n   at Shop.Stock.<>c__DisplayClass3_0.<<Reserve>b__0>d.MoveNext()\n  Exception data:\n    Severity: ERROR',
    'Npgsql.PostgresException in Shop.Stock.Reserve',
  ],
  'NLog on .NET Framework': [
    '2026-03-02 10:00:00.1234|ERROR|Shop.Api|Request failed|System.Net.WebException: No answer ---> System.IO.IOException: Closed\r\n   at Shop.Bank..ctor(String url) in C:\\build\\Bank.cs:line 4\r\n   --- End of inner exception stack trace ---\r\n   at Shop.Pay.Charge() in C:\\build\\Pay.cs:line 9',
    'System.Net.WebException in Shop.Bank..ctor',
  ],
  Mono: [
    `${T} ERROR failed\nSystem.FormatException: Bad input\n  at Shop.Pay+<Charge>d__5.MoveNext () [0x0009d] in <f99f496cb0d249c1>:0 `,
    'System.FormatException in Shop.Pay.Charge',
  ],
  'Ben.Demystifier': [
    `${T} ERROR failed\nSystem.FormatException: Bad input\n   at async Task<int> Shop.Pay.Charge(int id) in /src/Pay.cs:line 3`,
    'System.FormatException in Shop.Pay.Charge',
  ],
  Rails: [
    `${FATAL}   \n${TAG} ActionView::Template::Error (undefined method \`name' for #<User id: 7, name: nil>):\n${TAG}     2: <%= user.name %>\n${TAG}   \n${TAG} actionview (7.1.3) lib/action_view/base.rb:250:in \`public_send'\n${TAG} app/views/users/show.html.erb:2`,
    'ActionView::Template::Error in show.html.erb',
  ],
  'Rails 5, with a header on each part': [
    `${FATAL}   \n${FATAL} KeyError (key not found: :sku):\n${FATAL}   \n${FATAL} app/models/stock.rb:4:in \`take'\n${TAG} app/models/basket.rb:9:in \`close'`,
    'KeyError in stock.take',
  ],
  'Rails with a cause': [
    `${FATAL}\nShop::SaleFailed (no sale):\nCaused by: KeyError (no key)\n\nInformation for: Shop::SaleFailed (no sale):\n  \napp/models/basket.rb:9:in \`rescue in close'\n\nInformation for cause: KeyError (no key):\n  \napp/models/stock.rb:4:in \`take'`,
    'Shop::SaleFailed in stock.take',
  ],
  'Rails with a message of several lines': [
    `${FATAL}\n${TAG} ActiveRecord::StatementInvalid (PG::UndefinedTable: ERROR:  relation "users" does not exist\nLINE 1: SELECT 1\n):\n${TAG}   \n${TAG} app/models/user.rb:3:in \`recent'`,
    'ActiveRecord::StatementInvalid in user.recent',
  ],
  'Rails with no frames': [
    `${FATAL}  \n${TAG} ActionController::RoutingError (No route matches [GET] "/a"):\n${TAG}  `,
    'ActionController::RoutingError in ',
  ],
  Sidekiq: [
    `${T} pid=7 tid=ab INFO: fail\n${T} pid=7 tid=ab WARN: Net::ReadTimeout: no answer\n${T} pid=7 tid=ab WARN: /usr/local/lib/ruby/3.3.0/net/protocol.rb:229:in \`rbuf_fill'\n/app/jobs/pay_job.rb:5:in \`perform'`,
    'Net::ReadTimeout in pay_job.perform',
  ],
  Sinatra: [
    "2026-03-02 10:00:00 - ZeroDivisionError - divided by 0:\n\t/app/shop.rb:4:in 'block in Shop#split'",
    'ZeroDivisionError in shop.split',
  ],
  Puma: [
    '2026-03-02 10:00:00 +0000 Rack app ("GET /" - (10.0.0.1)): #<KeyError: no key>\n/app/shop.rb:4:in `call\'',
    'KeyError in shop.call',
  ],
  'Semantic Logger': [
    JSON.stringify({
      timestamp: T,
      level: 'error',
      message: 'failed',
      exception: { name: 'KeyError', message: 'no key', stack_trace: ["/app/stock.rb:4:in `take'"] },
    }),
    'KeyError in stock.take',
  ],
  'PHP under nginx': [
    `2026/03/02 10:00:00 [error] 7#7: *1 FastCGI sent in stderr: "PHP message: ${PHP_CRASH}" while reading response header from upstream`,
    'TypeError in Shop\\Tax::rate',
  ],
  'PHP under Apache': [
    `[Mon Mar 02 10:00:00.000000 2026] [php:error] [pid 7] ${JSON.stringify(PHP_CRASH).slice(1, -1)}`,
    'TypeError in Shop\\Tax::rate',
  ],
  'PHP-FPM': [
    `NOTICE: PHP message: ${PHP_CRASH}`.replace(
      /.+/g,
      (line) => `[02-Mar-2026 10:00:00] WARNING: [pool www] child 7 said into stderr: "${line}"`,
    ),
    'TypeError in Shop\\Tax::rate',
  ],
  'Laravel with a message of several lines': [
    '[2026-03-02 10:00:00] production.ERROR: No table {"exception":"[object] (Illuminate\\\\Database\\\\QueryException(code: 42P01): no table\nLINE 1: select 1 at /app/vendor/laravel/Connection.php:829)\n[stacktrace]\n#0 /app/app/Stock.php(9): Illuminate\\\\Database\\\\Connection->run()\n#1 /app/routes/web.php(3): App\\\\Stock->take()\n#2 {main}\n"} ',
    'Illuminate\\Database\\QueryException in App\\Stock->take',
  ],
  Symfony: [
    `[${T}] request.CRITICAL: Uncaught PHP Exception LogicException: "${'long '.repeat(90)}" at Pay.php line 6 {"exception":"[object] (LogicException(code: 0): no card at /app/src/Pay.php:6)"} []`,
    'LogicException in Pay.php',
  ],
  'OpenTelemetry for PHP': [
    `${T} ERROR failed\nRuntimeException: no card\n\tat Shop.Pay.charge(Pay.php:6)\n\tat main(index.php:2)`,
    'RuntimeException in Shop.Pay.charge',
  ],
  'Rust before 1.73': [
    "thread 'main' panicked at 'assertion failed: `(left == right)`\n  left: `1`,\n right: `2`', src/tax.rs:4:5\nnote: run with `RUST_BACKTRACE=1` environment variable to display a backtrace",
    'panic in src/tax.rs',
  ],
  'log-panics': [`${T} ERROR panic: thread 'main' panicked at 'no card': src/pay.rs:4`, 'panic in src/pay.rs'],
  anyhow: [
    'Error: basket 7 cannot be closed\n\nCaused by:\n    0: no stock\n    1: invalid digit\n\nStack backtrace:\n   0: anyhow::error::<impl core::convert::From<E> for anyhow::Error>::from\n   1: shop::stock::count\n             at ./src/stock.rs:2:60',
    'error in shop::stock::count',
  ],
};

async function groupsAt(path: string, countTraffic = false) {
  const tally = new Tally();
  await tallyPaths(tally, [path], { countTraffic });
  return redactedTables(tally).exceptions;
}

async function groupsOf(text: string) {
  const dir = scratch();
  const [file, incident] = [join(dir, 'shop.log'), join(dir, 'incident')];
  writeFileSync(file, text);
  await importFiles([file], incident, {
    service: 'shop',
    zone: 'UTC',
    time: /202\d.\d\d/.test(text) ? undefined : Date.parse(T),
  });
  const groups = await groupsAt(file);
  const counts = (each: typeof groups) => each.map(({ fingerprint, count }) => `${count} ${fingerprint}`);
  expect(counts(await groupsAt(file, true)), 'as the canary reads it').toEqual(counts(groups));
  expect(counts(await groupsAt(incident)), 'after an import').toEqual(counts(groups));
  const messages: string[] = [];
  for await (const { message } of readTable(incident, 'logs')) messages.push(...message);
  return { named: groups.map(({ count, type, frame }) => `${count} ${type} in ${frame}`), groups, messages };
}

describe('.NET, Ruby, PHP and Rust', () => {
  it.each(Object.entries(REAL))('groups %s', async (name, expected) => {
    const { named, groups, messages } = await groupsOf(fixture(`${name}.log`));
    expect(named).toEqual(expected);
    expect(groups.every(({ language }) => name.startsWith(language))).toBe(true);
    // The ranking and SQL read one row at a time.
    const inRows = new Set(messages.flatMap((message) => exceptionIn(message)?.fingerprint ?? []));
    expect(inRows).toEqual(new Set(groups.map(({ fingerprint }) => fingerprint)));
  });

  it.each(Object.entries(REAL))('groups %s when a container runtime wraps each line', async (name, expected) => {
    const wrapped = fixture(`${name}.log`).replace(/^/gm, `${T} stderr F `);
    expect((await groupsOf(wrapped)).named).toEqual(expected);
  });

  it.each(Object.entries(WRITTEN))('counts two in a row from %s', async (_, [text, group]) => {
    expect((await groupsOf(`${text}\n${text}`)).named).toEqual([`2 ${group}`]);
  });

  const printOf = (text: string) => fingerprintOf(tracesIn(text)[0]);

  it.each([
    [
      'System.Exception: No\n   at Shop.Pay.<>c.<Charge>b__0_1() in /a/Pay.cs:line 3',
      'System.Exception: No\n   at Shop.Pay.<>c__DisplayClass7_0.<Charge>b__4()',
    ],
    [
      "/a/pay.rb:3:in `block in charge': no (KeyError)",
      "/b/pay.rb:9:in 'block (2 levels) in Pay#charge': no (KeyError)",
    ],
    [
      'Exception: no in /a/Pay.php:3\nStack trace:\n#0 /a/i.php(1): Pay->{closure:Pay::charge():3}(7)',
      'Exception: no in /b/Pay.php:8\nStack trace:\n#0 /b/i.php(2): Pay->{closure:Pay::charge():8}(9)',
    ],
    ["thread 'a' panicked at 'no card', src/pay.rs:3:1", "thread 'b' (7) panicked at /b/src/pay.rs:9:2:\nno card"],
  ])('keeps a fingerprint across builds and versions: %s', (before, after) => {
    expect(printOf(after)).toBe(printOf(before));
  });

  it('masks what Monolog quotes', () => {
    const missing = (key: string) =>
      printOf(
        `{"exception":"[object] (ErrorException(code: 0): Undefined array key \\"${key}\\" in the basket at /a/Pay.php:3)"}`,
      );
    expect(missing('ann')).toBe(missing('bob'));
    expect(tracesIn('(Error(code: 0): no \\"a\\" at /a/Pay.php:3)')[0].chain[0].message).toBe('no "a"');
  });

  it('tells two missing methods apart', () => {
    const missing = (name: string) =>
      printOf(`/a/pay.rb:3:in 'charge': undefined method '${name}' for nil (NoMethodError)`);
    expect(missing('total')).not.toBe(missing('rate'));
  });

  it('does not take the next Ruby exception for a cause', () => {
    expect(
      tracesIn(`${fixture('ruby/crash.log')}\n${fixture('ruby/crash.log')}`).map(({ chain }) => chain.length),
    ).toEqual([2, 2]);
  });

  it.each([
    'Fatal error: Unexpectedly found nil in /app/main.swift:4',
    'request ended with Status(code: 14): unavailable',
    "User Load (0.2ms)\n  ↳ app/models/user.rb:3:in `recent'",
    'Retrying after TimeoutError (attempt 2):',
    'the worker panicked at noon',
    'System.Exception was mentioned\n   at Lunch (noon)',
  ])('finds no trace in %s', (text) => {
    expect(tracesIn(text)).toEqual([]);
  });
});
