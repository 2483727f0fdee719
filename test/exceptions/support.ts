import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findTraces, linesOf } from '../../src/exceptions/find.js';
import { ROOT } from '../support/paths.js';

export const FIXTURES = join(ROOT, 'test/fixtures/exceptions');

export const fixture = (name: string) => readFileSync(join(FIXTURES, name), 'utf8').trimEnd();

export const tracesIn = (text: string) => findTraces(linesOf(text)).map(({ trace }) => trace);

export const PYTHON = `Traceback (most recent call last):
  File "/srv/shop/stock.py", line 7, in take
    return shelves[item]
           ~~~~~~~^^^^^^
KeyError: 'sku-17'

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/usr/lib/python3/dist-packages/flask/app.py", line 1820, in dispatch_request
    return view()
  File "/srv/shop/till.py", line 12, in sell
    raise SaleFailed(order) from error
shop.errors.SaleFailed: order 12`;

export const NODE = `Error: checkout failed
    at pay (file:///srv/shop/pay.js:9:11)
    ... 2 lines matching cause stack trace ...
    at async Promise.all (index 0)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5) {
  code: 'E_PAY',
  [cause]: TypeError [ERR_INVALID_URL]: Invalid URL
      at new URL (node:internal/url:806:29)
      at bankOf (file:///srv/shop/bank.js:3:10) {
    input: 'x'
  }
}`;

/** One trace each: the text, its language, the types in its chain, and the application's throwing function. */
export const SINGLE_TRACES: [string, string, string[], string][] = [
  [
    fixture('proguard/plain.txt'),
    'java',
    ['java.lang.IllegalStateException', 'com.example.shop.Main$SoldOutException'],
    'take',
  ],
  [PYTHON, 'python', ['shop.errors.SaleFailed', 'KeyError'], 'take'],
  [NODE, 'javascript', ['Error', 'TypeError'], 'bankOf'],
  [fixture('browser/chromium-source.txt').split('\nRange')[0], 'javascript', ['TypeError'], 'priceOf'],
  [fixture('go-panic.txt'), 'go', ['panic'], 'At'],
  [fixture('native/gdb-segv.txt'), 'cpp', ['SIGSEGV'], 'countOn'],
  [fixture('native/gdb-throw.txt'), 'cpp', ['std::out_of_range'], 'pick'],
  [fixture('native/glog-check.txt'), 'cpp', ['Check failed'], 'charge'],
];
