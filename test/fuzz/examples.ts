/** Valid inputs, for the fuzzer to damage. */
const TIME = '2026-03-02T10:00:00Z';

export const QUERIES = [
  "select tumble(time, interval '10 seconds') as t, service, p99(duration_ms), count(*) filter (where error) from spans group by t, service having count(*) > 0 order by 1 desc nulls last limit 5 offset 1",
  "with a as (select service, max(value) v from metrics where name like 'c%u_' group by 1) select * from a left join logs l on l.service = a.service and l.time between timestamp '2026-03-02 10:00:00' and l.time + interval '1 minute'",
  "explain analyze select distinct case when error then 'x' || operation else lower(\"service\") end, cast(duration_ms as integer) % 7, attributes ->> 'a' from spans where service in (select service from logs) or not error is null",
  "select substr(message, 2, 3), round(1.5e3 / -2, 1), coalesce(level, 'it''s'), date_trunc('minute', time), time::text /* c */ from logs where message ilike '%o%' -- end",
  "select service, count(distinct trace_id), (select min(time) from logs) from spans where time > '2026-03-02T10:00:00Z' group by all;",
];

export const LOG_LINES = [
  `${TIME} ERROR [cart,4bf92f3577b34da6a3ce929d0e0e4736,00f067aa0ba902b7] 1 --- [main] a.b.Cart : no stock for bob@example.com password=abc\n\tat a.B.c(B.java:1)\n`,
  `{"ts":1772445600.5,"level":50,"service":"cart","msg":"no","err":{"stack":"Error: x\\n    at f (a.js:1:2)"}}\n`,
  `time="${TIME}" level=warn app=cart msg="slow \\"call\\"" took=1.2s\n`,
  `<34>1 ${TIME} host cart 12 ID47 [a@1 b="c"] failed\nMar  2 10:00:01 host sshd[12]: refused\n`,
  'E0302 10:00:00.123456    12 cart.go:12] failed\n03-02 10:00:00.123  12  13 E Cart: failed\n',
  `${TIME} stderr P half\n${TIME} stderr F done\n{"log":"up\\n","stream":"stdout","time":"${TIME}"}\ncart-1  | ${TIME} \u001b[31mINFO\u001b[0m up\n`,
  '10.0.0.1 - - [02/Mar/2026:10:00:00 +0100] "GET /a?token=b HTTP/1.1" 500 12 "-" "curl"\n',
];

export const TRACES = [
  'Exception in thread "main" java.lang.IllegalStateException: order 7\n\tat app//shop.Cart$1.lambda$add$0(Cart.java:4) ~[a.jar:1]\n\t... 3 more\nCaused by: java.io.IOException\n\tat a.B.c(Native Method)',
  'Traceback (most recent call last):\n  File "/app/cart.py", line 4, in add\n    x[0]\n    ~^^^\nKeyError: 0\n\nDuring handling of the above exception, another exception occurred:\n',
  'TypeError [ERR_X]: x is not a function\n    at async Cart.add [as put] (file:///app/cart.js:4:2)\n    at eval (eval at f (a.js:1:1), <anonymous>:1:1)\nadd@https://shop.test/a.3f9a.js:1:20',
  'panic: runtime error: index out of range [3]\n\ngoroutine 1 [running]:\nmain.(*Cart).add(0xc000, {0x1, 0x2})\n\t/app/cart.go:4 +0x1d\ncreated by main.main in goroutine 1',
  'System.Exception: no ---> System.IO.IOException: gone\n   at Shop.Cart.<Add>d__1.MoveNext(Int32 a) in /a/Cart.cs:line 4\n   --- End of inner exception stack trace ---',
  "cart.rb:4:in `add': no (RuntimeError)\n\tfrom cart.rb:9:in `<main>'\nPHP Fatal error:  Uncaught Error: no in /a.php:4\nStack trace:\n#0 /a.php(9): Cart->add()",
  "thread 'main' panicked at src/cart.rs:4:2:\nno\nstack backtrace:\n   0: cart::add\n             at ./src/cart.rs:4:2",
  '==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x60\n    #0 0x4f in shop::Cart<int>::add(int) const /a/cart.cc:4:2\nsignal 11 (SIGSEGV), code 1\nbacktrace:\n  #00 pc 0001 /a/lib.so (add+4)',
  'Exception Type:  EXC_CRASH (SIGABRT)\nThread 0 Crashed:\n0   Shop  \t0x0000000100 -[Cart add:] + 4 (Cart.m:4)\n1   libdyld.dylib 0x01 0x100 + 1',
];

export const PROMETHEUS = [
  '# HELP http_total Requests\n# TYPE http_total counter\nhttp_total{job="cart",path="/a\\"b\\n"} 1 1772445600000\nhttp_total{job="cart",path="/a\\"b\\n"} 2.5e3 1772445615000\n',
  '# TYPE t_seconds histogram\n# UNIT t_seconds seconds\nt_seconds_bucket{le="0.5",} 1 1772445600.5 # {trace_id="a"} 0.3\nt_seconds_bucket{le="+Inf"} 2\nt_seconds_sum NaN\nt_seconds_count 2\n{"a.b",c="d"} 1\n# EOF\n',
];

export const TABLES = [
  `time,service,name,value\n${TIME},cart,cpu,0.5\n${TIME},"a,""b",cpu,12%\n`,
  'sep=;\r\nCPU by pod\r\n\r\n"Time";"cart";"{pod=""web-1""}"\r\n02.03.2026 10:00:00;1,5 GiB;1.234,5\r\n13.03.2026 10:00:15;;2 ms\r\n',
  'timestamp\ttraceID\tspanID\tparentSpanID\tserviceName\toperationName\tduration\n1772445600000000\ta\tb\t\tcart\tGET /\t1200\n',
  'Date|Time|Level|Message\n3/2/2026|10:00:00 AM|error|"two\nlines"\n',
];

export const TIMES = [
  ...['2026-03-02T10:00:00.123456789+01:00', '2026-10-25 02:30:00,5', '02/Mar/2026:10:00:00 +0100', '10:00:00'],
  ...['Mon, 02 Mar 2026 10:00:00 GMT', 'Mar 2, 2026 @ 10:00:00.000', '3/2/26 10:00 PM', 'Mar  2 10:00:00'],
  ...['20260302T100000Z', '1772445600.5', '1772445600000000000', '90s', '1h30m', '2026-03-02 10:00 to 30m'],
];

export const MESSAGES = [
  '[FIRING:1] checkout is down, customers cannot pay since 10:02. I suspect the `cart` deploy, not the database!',
  "Let's roll back.\n> quoted\n```\ncode\n```\nRolled back to v4.1 :tada: <https://a.test/b|link> @bob's fault?",
  'Root cause: pool exhausted. Error rate is back to normal\nAction items:\n- [ ] TODO: add an alert\n1. *fix* it',
];

export const ARGUMENTS = [
  ...['guided 30x', '`guided`', 'cart last 2 hours', 'cart 1.4.0 1.5.0', '3f9a1c7e into 4a5b6c7d', '14:00:27', '90s'],
  ...['friday 3:30pm Europe/Berlin', 'from 2026-03-02 10:00 to 2026-03-02 10:30', 'last 30m', 'this thread please'],
  ...['is "cart".', 'guided ```select 1```', '--service cart --rename a=b --title “Big leak” --tz UTC'],
];
