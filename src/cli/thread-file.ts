/** Reads a thread from a file: Slack's export, which is a list of messages, or the answer of its API. */
import { readFile, stat } from 'node:fs/promises';
import { z } from 'zod';
import { isSpoken, nameOf, type SlackMessage, toReadMessage, toThreadMessage } from '../bot/summary/slack-messages.js';
import { InputError } from '../common/input-error.js';
import { redact } from '../common/redact.js';
import type { Thread } from '../summary/model.js';

const MAX_BYTES = 50 * 2 ** 20;
const MAX_MESSAGES = 20_000;

/** Tools that rewrite an export often put null where Slack leaves a field out. */
function optional<Schema extends z.ZodType>(schema: Schema) {
  return schema.nullish().transform((value) => value ?? undefined);
}

const text = optional(z.string());
const timestamp = z.coerce
  .string()
  .regex(/^\d{1,11}(?:\.\d+)?$/, 'expected a Slack timestamp such as "1772445608.000100"');
const messageSchema = z.object({
  ts: timestamp,
  thread_ts: optional(timestamp),
  subtype: text,
  user: text,
  user_profile: optional(z.object({ real_name: text, display_name: text })),
  bot_id: text,
  bot_profile: optional(z.object({ name: text })),
  username: text,
  text,
  blocks: optional(z.array(z.object({ text: z.object({ text }).optional().catch(undefined) }))),
  attachments: optional(z.array(z.object({ title: text, fallback: text, text }))),
  files: optional(z.array(z.object({ name: text }))),
  reactions: optional(z.array(z.object({ name: text, users: optional(z.array(z.string())) }))),
});

async function readJson(path: string): Promise<unknown> {
  const found = await stat(path).catch(() => null);
  if (!found || found.isDirectory())
    throw new InputError(`${path} ${found ? 'is a folder, not a file' : 'does not exist'}.`);
  if (found.size > MAX_BYTES)
    throw new InputError(`${path} is over ${MAX_BYTES / 2 ** 20} MiB, which is too much for one thread.`);
  const content = new TextDecoder().decode(await readFile(path));
  try {
    return JSON.parse(content);
  } catch (error) {
    throw new InputError(`${path} is not JSON in UTF-8, as Slack exports it: ${(error as Error).message}`);
  }
}

export async function readThreadFile(path: string): Promise<Thread> {
  const json = await readJson(path);
  const { messages: list = json, has_more: hasMore } = (json ?? {}) as { messages?: unknown; has_more?: unknown };
  if (!Array.isArray(list) || list.length === 0) throw new InputError(`${path} holds no list of Slack messages.`);
  if (list.length > MAX_MESSAGES)
    throw new InputError(`${path} has over ${MAX_MESSAGES.toLocaleString('en-US')} messages.`);
  const exported = list.map((each, at) => {
    const { data, error } = messageSchema.safeParse(each);
    if (data) return data;
    const [{ path: field, message }] = error.issues;
    throw new InputError(`${path}, message ${at + 1}${field.length > 0 ? `, "${field.join('.')}"` : ''}: ${message}.`);
  });

  const names = Object.fromEntries(
    exported.flatMap(({ user, user_profile: profile }) => {
      const name = profile?.real_name || profile?.display_name;
      return user && name ? [[user, name]] : [];
    }),
  );
  const isOurs = ({ bot_profile }: (typeof exported)[number]): boolean => bot_profile?.name === 'faultline';
  const ourMentions = [...new Set(exported.filter(isOurs).map(({ user }) => `<@${user}>`))];
  // A thread's first message comes again on each page of the API's answer.
  const spoken = [...new Map(exported.filter((each) => !isOurs(each)).map((each) => [each.ts, each])).values()]
    .filter((each) => isSpoken(each as SlackMessage) && !ourMentions.some((mention) => each.text?.startsWith(mention)))
    .sort((a, b) => Number(a.ts) - Number(b.ts))
    .map((each) => toReadMessage(each as SlackMessage));
  return {
    messages: spoken.map((each) => toThreadMessage({ ...each, text: redact(each.text) }, names, null)),
    marks: spoken.flatMap(({ marks = [] }) => marks).map((mark) => ({ ...mark, by: nameOf(mark.by, names) })),
    complete: hasMore !== true,
    isReplay: false,
  };
}
