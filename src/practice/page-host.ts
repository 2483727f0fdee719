/** Serves the practice channel's page. */
import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { extname } from 'node:path';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import type { Exchange, RouteTable } from '../common/router.js';
import { DIRECTORY } from './directory.js';
import { MAX_FILE_BYTES, MAX_JSON_BYTES, parseJson, readBody, send, sendJson, sendText } from './http.js';
import type { AppDescription, Change, Message, PageAction, PageState } from './model.js';
import { controlsIn, type People } from './people.js';
import { Refusal } from './refusal.js';
import type { Workspace } from './workspace.js';

const ASSETS = new URL('../../assets/practice/', import.meta.url);
const SCRIPTS = new URL('../../dist/practice/page/', import.meta.url);
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};
const POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const actionSchema: z.ZodType<PageAction> = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('type'),
    channel: z.string(),
    thread: z.string().optional(),
    text: z.string().max(40_000),
    fileIds: z.array(z.string()),
  }),
  z.object({
    kind: z.literal('use'),
    ts: z.string(),
    blockId: z.string(),
    actionId: z.string(),
    value: z.string().optional(),
  }),
  z.object({ kind: z.literal('shortcut'), ts: z.string(), callbackId: z.string() }),
  z.object({ kind: z.literal('react'), ts: z.string(), name: z.string().max(100), on: z.boolean() }),
]);

/** The server's side of the page: its files, its live feed, and what people do on it. */
export class PageHost {
  constructor(
    private readonly workspace: Workspace,
    private readonly people: People,
    private readonly app: AppDescription,
  ) {}

  /** Sends everything, then each change. Anyone at the page can be any person, so the page does the filtering. */
  feed(socket: WebSocket): void {
    const { workspace } = this;
    const state: PageState = {
      ...this.app,
      users: DIRECTORY,
      channels: [...workspace.channels.values()],
      messages: [...workspace.messages.values()],
      files: [...workspace.files.values()],
    };
    const forward = (change: Change): void => socket.send(JSON.stringify(change));
    socket.send(JSON.stringify(state));
    workspace.on('change', forward);
    socket.on('close', () => workspace.off('change', forward)).on('error', () => socket.terminate());
  }

  /** Where a person opens the page: its own address, and a message's permalink. */
  readonly entrances: RouteTable = {
    'GET /{archives{/*message}}': ({ response }) => this.sendAsset('index.html', response),
  };

  readonly routes: RouteTable = {
    'GET /practice/files/:id{/*name}': ({ params, response }) => this.sendFile(params.id, response),
    '/practice/:name': (exchange) =>
      exchange.request.method === 'POST'
        ? this.receive(exchange)
        : this.sendAsset(exchange.params.name, exchange.response),
  };

  private async receive({ request, response, params, query }: Exchange): Promise<void> {
    const user = this.workspace.user(query.get('user') ?? '').id;
    if (params.name === 'upload') {
      const bytes = await readBody(request, MAX_FILE_BYTES);
      return sendJson(response, 200, this.people.addFile(query.get('name') || 'file', bytes, user));
    }
    const action = actionSchema.safeParse(parseJson(String(await readBody(request, MAX_JSON_BYTES))));
    if (!action.success) throw new Refusal('invalid_arguments', [z.prettifyError(action.error)]);
    await this.act(action.data, user);
    sendJson(response, 200, {});
  }

  private async act(action: PageAction, user: string): Promise<unknown> {
    if (action.kind === 'type') {
      const { text, ...place } = action;
      const isCommand = /^\/\w+(\s|$)/.test(text);
      if (isCommand && place.fileIds.length > 0) {
        throw new Refusal('no_files', ['A slash command cannot carry files. Mention @faultline instead.']);
      }
      return isCommand ? this.people.command(text, { ...place, user }) : this.people.post(text, { ...place, user });
    }
    const message = this.message(action.ts);
    if (action.kind === 'react') return this.people.react(message, action.name, { user, on: action.on });
    if (action.kind === 'shortcut') return this.people.shortcut(message, action.callbackId, { user });
    const found = controlsIn(message).find(
      ({ block, control }) => block.block_id === action.blockId && control.action_id === action.actionId,
    );
    if (!found) throw new Refusal('no_such_control', ['The message changed just then. Try again.']);
    return this.people.use(message, found.block, found.control, action.value, { user });
  }

  private message(ts: string): Message {
    const message = this.workspace.messages.get(ts);
    if (!message) throw new Refusal('message_not_found', ['That message is gone.']);
    return message;
  }

  private async sendAsset(name: string, response: ServerResponse): Promise<void> {
    const isAsset = /^[a-z-]+\.(html|css|js|svg)$/.test(name);
    const folder = name?.endsWith('.js') ? SCRIPTS : ASSETS;
    const body = isAsset ? await readFile(new URL(name, folder)).catch(() => null) : null;
    if (!body) return sendText(response, 404, 'Not found');
    send(response, 200, TYPES[extname(name)], body, { 'content-security-policy': POLICY, 'cache-control': 'no-cache' });
  }

  /** Only images and plain text open in the browser, so that an uploaded page never runs as this one. */
  private async sendFile(id: string, response: ServerResponse): Promise<void> {
    const file = this.workspace.file(id);
    const isText = file.mimetype.startsWith('text/') && file.mimetype !== 'text/html';
    const disposition = isText || file.mimetype.startsWith('image/') ? 'inline' : 'attachment';
    const type = isText ? 'text/plain; charset=utf-8' : file.mimetype;
    send(response, 200, type, await this.workspace.archive.readFile(file.id), {
      'content-disposition': `${disposition}; filename="${file.name.replace(/[^\w.-]/g, '_')}"`,
      'content-security-policy': 'sandbox',
      'cache-control': 'private, max-age=86400',
    });
  }
}
