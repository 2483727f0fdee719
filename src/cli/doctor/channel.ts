/**
 * Tries, in a real channel, each thing that the bot needs Slack to do. Tests can only show that it suits our stand-in,
 * and a workspace's plan, policies and scopes all differ.
 */
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { ConversationsListResponse, WebClient } from '@slack/web-api';
import { pino } from 'pino';
import { markdown } from '../../bot/blocks.js';
import { download, withDetails } from '../../bot/download.js';
import { postTo, refusalOf, slackClient } from '../../bot/slack-client.js';
import { svgToPng } from '../../render/image.js';
import type { Settings } from '../settings.js';
import { attempt, type Finding, ok, problem, warning } from './finding.js';

const CHANNEL_ID = /^[CGD][A-Z\d]{6,}$/;
const PICTURE = `<svg width="300" height="60"><rect width="300" height="60" fill="white"/><text x="12" y="36" font-family="DejaVu Sans" font-size="16">If you can read this, charts work.</text></svg>`;
const METADATA = { event_type: 'faultline_doctor', event_payload: { key: 'doctor' } };
/** Slack refuses a picture until it has processed it, and allows one post a second. */
const SHOW_TRIES = 10;
const SHOW_WAIT_MS = 1000;

function scopeFix(scopes: string): string {
  return `Check that the app has ${scopes}, and that the workspace's admins allow it in that channel.`;
}

/** Takes a name with or without `#`, an id, or the link that Slack copies. */
async function idOf(slack: WebClient, named: string): Promise<string> {
  const wanted = /\/archives\/(\w+)/.exec(named)?.[1] ?? named.trim().replace(/^#/, '');
  if (CHANNEL_ID.test(wanted)) return wanted;
  const query = { types: 'public_channel,private_channel', exclude_archived: true, limit: 1000 };
  for await (const page of slack.paginate('conversations.list', query) as AsyncIterable<ConversationsListResponse>) {
    const id = page.channels?.find(({ name }) => name === wanted.toLowerCase())?.id;
    if (id) return id;
  }
  throw new Error(`The bot can see no channel called #${wanted}.`);
}

async function postRoot(slack: WebClient, channel: string): Promise<string> {
  const post = async (): Promise<string> =>
    String((await slack.chat.postMessage({ channel, text: 'faultline doctor is checking.', metadata: METADATA })).ts);
  return post().catch(async (error) => {
    if (refusalOf(error) !== 'not_in_channel') throw error;
    await slack.conversations.join({ channel });
    return post();
  });
}

async function upload(slack: WebClient, png: Buffer): Promise<string> {
  const slot = await slack.files.getUploadURLExternal({ filename: 'doctor.png', length: png.length });
  const id = String(slot.file_id);
  await postTo(String(slot.upload_url), png, 'application/octet-stream');
  await slack.files.completeUploadExternal({ files: [{ id, title: 'faultline doctor' }] });
  return id;
}

async function show(slack: WebClient, channel: string, thread_ts: string, id: string): Promise<void> {
  const text = 'Ask someone else whether they can see this picture.';
  const blocks = [
    markdown(text),
    { type: 'image', slack_file: { id }, alt_text: 'If you can read this, charts work.' },
  ];
  for (let tries = 1; ; tries++) {
    await setTimeout(SHOW_WAIT_MS);
    try {
      return void (await slack.chat.postMessage({ channel, thread_ts, text, blocks }));
    } catch (error) {
      if (refusalOf(error) !== 'invalid_blocks' || tries === SHOW_TRIES) throw error;
    }
  }
}

async function downloaded(slack: WebClient, id: string): Promise<Buffer> {
  const folder = await mkdtemp(join(tmpdir(), 'faultline-doctor-'));
  try {
    await download(
      { slack },
      await withDetails(slack, { id, name: 'doctor.png', size: 0, url: '' }),
      join(folder, 'file'),
    );
    return await readFile(join(folder, 'file'));
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function checkPicture(slack: WebClient, channel: string, ts: string): Promise<Finding[]> {
  const png = await svgToPng(PICTURE);
  let id = '';
  const uploaded = await attempt('upload', scopeFix('files:write'), async () => {
    id = await upload(slack, png);
    return ok('upload', 'Slack took a picture.');
  });
  if (!id) return [...uploaded, ...untried('upload', ['show', 'download'])];
  const shown = await attempt('show', 'Until this works, charts are attached as files.', async () => {
    await show(slack, channel, ts, id);
    return ok('show', 'It is in the thread. Ask someone else whether they can see it.');
  });
  const fetched = await attempt('download', scopeFix('files:read'), async () => {
    // Slack may strip a picture's metadata, so only its signature is compared.
    if (!(await downloaded(slack, id)).subarray(0, 8).equals(png.subarray(0, 8))) throw new Error('It is not a PNG.');
    return ok('download', 'The picture came back.');
  });
  return [...uploaded, ...shown, ...fetched];
}

function untried(failed: string, checks: string[]): Finding[] {
  return checks.map((check) => warning(check, 'Not tried.', `Mend "${failed}" first.`));
}

async function readThread(slack: WebClient, channel: string, ts: string): Promise<Finding> {
  const { messages = [] } = await slack.conversations.replies({ channel, ts, include_all_metadata: true });
  const root = messages.find((message) => message.ts === ts);
  if (!root) throw new Error('Slack did not give the thread back.');
  const metadata = root.metadata?.event_payload ? 'with' : 'without';
  return ok('read', `The thread came back, ${metadata} its metadata.`);
}

/** It leaves one short thread in the channel, for people to look at. */
export async function checkChannel({ botToken, slackApiUrl: apiUrl }: Settings, named: string): Promise<Finding[]> {
  if (!botToken)
    return [problem('post', 'There is no Slack to post in.', 'Set SLACK_BOT_TOKEN, or leave out --channel.')];
  const slack = slackClient({ botToken, apiUrl }, pino({ level: 'silent' }));
  let [channel, ts] = ['', ''];
  const invite = 'Check the name. In a private channel, type /invite @faultline first.';
  const posted = await attempt('post', invite, async () => {
    channel = await idOf(slack, named);
    ts = await postRoot(slack, channel);
    return ok('post', `A message is in ${named}.`);
  });
  if (!ts) return [...posted, ...untried('post', ['upload', 'show', 'download', 'edit', 'react', 'read'])];
  return [
    ...posted,
    ...(await checkPicture(slack, channel, ts)),
    ...(await attempt('edit', scopeFix('chat:write'), async () => {
      await slack.chat.update({ channel, ts, text: 'faultline doctor checked this channel. You can delete this.' });
      return ok('edit', 'The message was changed.');
    })),
    ...(await attempt('react', scopeFix('reactions:read and reactions:write'), async () => {
      await slack.reactions.add({ channel, timestamp: ts, name: 'mag' });
      const { message } = await slack.reactions.get({ channel, timestamp: ts });
      if (!message?.reactions?.some(({ name }) => name === 'mag')) throw new Error('The reaction did not stay.');
      return ok('react', 'A reaction was added, and read back.');
    })),
    ...(await attempt('read', scopeFix('channels:history and groups:history'), () => readThread(slack, channel, ts))),
  ];
}
