/** Fetches a shared file, within a limit, and sends the bot's token nowhere but to Slack. */
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { InputError } from '../common/input-error.js';
import type { Bot, SharedFile } from './feature.js';

/** Slack's own limit for one file. */
export const MAX_BYTES = 1024 ** 3;
const TIMEOUT_MS = 10 * 60_000;

/** A file can be a link to anywhere, and the bot's token must go to Slack alone. */
export function isOnSlack(url: string, apiUrl: string): boolean {
  if (!URL.canParse(url)) return false;
  const [file, api] = [new URL(url), new URL(apiUrl)];
  return file.origin === api.origin || file.origin === `https://files.${api.hostname}`;
}

export async function download({ slack }: Bot, file: SharedFile, path: string): Promise<void> {
  if (!isOnSlack(file.url, slack.slackApiUrl))
    throw new InputError(`${file.name} is a link, not an upload. Upload the file itself.`);
  const headers = { authorization: `Bearer ${slack.token}` };
  const response = await fetch(file.url, { headers, redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
  // Without access, Slack answers with its sign-in page.
  if (!response.ok || !response.body || response.headers.get('content-type')?.startsWith('text/html')) {
    await response.body?.cancel();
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
