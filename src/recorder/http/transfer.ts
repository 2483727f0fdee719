/** A window of the recording travels as a tar of its segments, so the server only copies bytes. */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { dirname, join, relative } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract, pack } from 'tar-stream';
import { InputError } from '../../common/input-error.js';
import { namesIn } from '../../common/listing.js';
import { objectOf, parseJson } from '../../ingest/json.js';
import type { Period } from '../../ingest/servers/pull.js';
import { Refusal } from '../refusal.js';
import { FORMAT_FILE } from '../storage/layout.js';
import { segmentsOf } from '../storage/reader.js';

/** Only what a recording holds, so that a server cannot choose where a file lands. */
const ENTRY_NAME = /^(?:recording\.json|wal\/\d+\.wal|[\dT-]+\/[\d_]+\/[a-z]+\.parquet|end)$/;
/** The last entry. Without it the transfer was cut off. */
const END = 'end';

async function* filesOf(dir: string, [from, to]: Period): AsyncGenerator<[path: string, bytes: Buffer]> {
  yield [join(dir, FORMAT_FILE), await readFile(join(dir, FORMAT_FILE))];
  for await (const { path, log } of segmentsOf(dir, { from, to })) {
    if (log) yield [path, log];
    for (const name of log ? [] : await namesIn(path))
      if (name.endsWith('.parquet')) yield [join(path, name), await readFile(join(path, name))];
  }
  yield [join(dir, END), Buffer.alloc(0)];
}

export async function sendWindow(dir: string, query: URLSearchParams, response: ServerResponse): Promise<void> {
  const [from, to] = ['from', 'to'].map((name) => Date.parse(query.get(name) ?? ''));
  if (!(from <= to)) throw new Refusal('invalid', 'Give ?from= and &to= as ISO 8601 times, in that order.');
  const archive = pack();
  const fill = async (): Promise<void> => {
    for await (const [path, bytes] of filesOf(dir, [from, to])) {
      await new Promise<void>((resolve, reject) => {
        archive
          .entry({ name: relative(dir, path) }, bytes, (error) => (error ? reject(error) : resolve()))
          .on('error', reject);
      });
    }
    archive.finalize();
  };
  await Promise.all([pipeline(archive, response.writeHead(200, { 'content-type': 'application/x-tar' })), fill()]);
}

/** Copies the segments that hold a window from the faultline at `server` into `dir`, which is then a recording. */
export async function fetchWindow(
  server: string,
  token: string | undefined,
  window: Period,
  dir: string,
): Promise<void> {
  if (!URL.canParse(server) || !/^https?:/i.test(server))
    throw new InputError(`"${server}" is not an address such as http://127.0.0.1:3000.`);
  const url = new URL('v1/recording', server.replace(/\/?$/, '/'));
  url.search = String(
    new URLSearchParams({ from: new Date(window[0]).toISOString(), to: new Date(window[1]).toISOString() }),
  );
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { headers, redirect: 'manual' }).catch(({ cause, name }) => {
    throw new InputError(`${url.origin} cannot be reached (${cause?.code ?? name}). Is faultline serve running there?`);
  });
  if (response.headers.get('content-type') !== 'application/x-tar' || !response.body) {
    const said = objectOf(parseJson(await response.text())).message ?? 'It is not a faultline that records.';
    const advice = response.status === 401 ? ' FAULTLINE_TOKEN sets it.' : '';
    throw new InputError(`${url.origin} answered HTTP ${response.status}. ${said}${advice}`);
  }
  const archive = extract();
  let last = '';
  const save = async (): Promise<void> => {
    for await (const entry of archive) {
      last = entry.header.name;
      if (!ENTRY_NAME.test(last)) throw new InputError(`${url.origin} sent a file that is no part of a recording.`);
      await mkdir(dirname(join(dir, last)), { recursive: true });
      await writeFile(join(dir, last), entry as AsyncIterable<Buffer>);
    }
  };
  const [saved] = await Promise.allSettled([save(), pipeline(response.body, archive)]);
  if (saved.status === 'rejected' && (saved.reason instanceof InputError || saved.reason.syscall)) throw saved.reason;
  if (last !== END) throw new InputError(`${url.origin} broke off before the window had come. Try again.`);
}
