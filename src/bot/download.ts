/** Fetches the files that people share. The bot's token goes with each request, and so only ever to Slack's own hosts. */
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { WebClient } from '@slack/web-api';
import { InputError } from '../common/input-error.js';
import type { SharedFile } from '../store/thread-imports.js';
import type { Bot } from './feature.js';
import { isRetryable } from './slack-client.js';

/** Slack's own limit for one file. */
export const MAX_BYTES = 1024 ** 3;
const TIMEOUT_MS = 10 * 60_000;
const MAX_REDIRECTS = 5;
/** Slack's delivery networks. Their addresses are signed, so they need no token. */
const SIGNED_HOST = /^https:\/\/(?:[\w-]+\.)*slack-(?:files|edge)\.com$/;

export interface SlackFile {
  id?: string;
  name?: string | null;
  size?: number;
  url_private?: string;
}

export function sharedFileOf({ id = '', name, size = 0, url_private: url = '' }: SlackFile): SharedFile {
  return { id, name: name ?? id, size, url };
}

/** In a channel shared with another company, an event gives only a file's id. */
export async function withDetails(slack: WebClient, file: SharedFile): Promise<SharedFile> {
  if (file.url) return file;
  try {
    return sharedFileOf({ id: file.id, ...(await slack.files.info({ file: file.id })).file });
  } catch (error) {
    if (isRetryable(error)) throw error;
    return file;
  }
}

/** A file can be a link to anywhere. Slack keeps uploads at `files.`, and on Enterprise Grid at `files-origin.` too. */
export function isOnSlack(url: string, apiUrl: string): boolean {
  if (!URL.canParse(url)) return false;
  const [file, api] = [new URL(url), new URL(apiUrl)];
  const isSubdomain = file.protocol === 'https:' && !file.port && file.hostname.endsWith(`.${api.hostname}`);
  return file.origin === api.origin || isSubdomain;
}

/** `fetch` would drop the token at a redirect to another of Slack's hosts, and would follow one that leaves them. */
async function fetchFromSlack({ token, slackApiUrl }: WebClient, first: string): Promise<Response | undefined> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let url = new URL(first);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const needsToken = isOnSlack(url.href, slackApiUrl);
    if (!needsToken && !SIGNED_HOST.test(url.origin)) break;
    const headers = needsToken ? { authorization: `Bearer ${token}` } : undefined;
    const response = await fetch(url, { headers, redirect: 'manual', signal });
    // Without access, Slack answers with its sign-in page.
    if (response.ok && !response.headers.get('content-type')?.startsWith('text/html')) return response;
    await response.body?.cancel();
    const location = response.headers.get('location');
    if (!location) break;
    url = new URL(location, url);
  }
  return undefined;
}

export async function download({ slack }: Pick<Bot, 'slack'>, file: SharedFile, path: string): Promise<void> {
  if (file.url && !isOnSlack(file.url, slack.slackApiUrl))
    throw new InputError(`${file.name} is a link, not an upload. Upload the file itself.`);
  const response = file.url ? await fetchFromSlack(slack, file.url) : undefined;
  if (!response?.body) {
    throw new InputError(
      `Slack did not give me ${file.name}. It may be deleted or a web page, or the app may lack files:read.`,
    );
  }
  async function* limited(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new InputError(`${file.name} is over 1 GiB. Use faultline import in a terminal.`);
      yield chunk;
    }
  }
  await pipeline(limited(response.body), createWriteStream(path, { mode: 0o600 }));
}
