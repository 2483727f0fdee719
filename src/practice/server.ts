/** A stand-in for Slack on loopback: the Web API, Socket Mode, files, and the page that people use. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { type Router, router } from '../common/router.js';
import { HOUR_MS } from '../common/time-units.js';
import { AppLink } from './app-link.js';
import { folderArchive, memoryArchive } from './archive.js';
import { Driver } from './driver.js';
import { guarded, isLocal, MAX_FILE_BYTES, MAX_JSON_BYTES, parseJson, readBody, send, sendText } from './http.js';
import { conversationMethods } from './methods.js';
import type { AppDescription } from './model.js';
import { PageHost } from './page-host.js';
import { People } from './people.js';
import { Refusal } from './refusal.js';
import { ResponseUrls } from './response-urls.js';
import { DEFAULT_SETTINGS, type PracticeSettings } from './settings.js';
import { Uploads } from './uploads.js';
import { WebApi } from './web-api.js';
import { type Json, newId, type Site } from './wire.js';
import { Workspace } from './workspace.js';

const CLOSE_DEADLINE_MS = 500;
const TIDY_MS = HOUR_MS;

export interface PracticeOptions extends Partial<PracticeSettings>, Partial<AppDescription> {
  port?: number;
  /** A folder of its own, for messages and files to outlive the process. Without it they stay in memory. */
  dataDir?: string;
}

export class Practice {
  /** The page's address, with no final slash. Files are served from here too. */
  readonly url: string;
  readonly apiUrl: string;
  readonly botToken = newId('xoxb-practice-');
  readonly appToken = newId('xapp-practice-');
  readonly signingSecret = newId('');
  readonly settings: PracticeSettings;
  private readonly site: Site;
  private readonly link = new AppLink(this.signingSecret, () => this.settings.ackDeadlineMs);
  private readonly responses: ResponseUrls;
  private readonly uploads: Uploads;
  private readonly api: WebApi;
  private readonly page: PageHost;
  private readonly sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_JSON_BYTES });
  private readonly socketPath = `/link/${newId('')}`;
  private readonly tidier: NodeJS.Timeout;
  /** Answers what the app calls, and an open page fetches. It must work before the app is ready. */
  readonly route: Router;
  readonly routePage: Router;

  /** To mount it on a server that already listens on `port`, pass it that server's requests and upgrades. */
  constructor(options: PracticeOptions & { port: number }) {
    const { port, dataDir, hints = [], shortcuts = [], ...settings } = options;
    this.url = `http://127.0.0.1:${port}`;
    this.apiUrl = `${this.url}/api/`;
    this.settings = { ...DEFAULT_SETTINGS, ...settings };
    const workspace = new Workspace(dataDir ? folderArchive(dataDir) : memoryArchive());
    this.site = { url: this.url, workspace, settings: this.settings };
    this.responses = new ResponseUrls(this.site);
    const people = new People(this.site, this.link, this.responses);
    this.page = new PageHost(this.site.workspace, people, { hints, shortcuts });
    this.uploads = new Uploads(this.site);
    this.api = new WebApi(
      {
        ...conversationMethods(this.site),
        ...this.uploads.methods(),
        'apps.connections.open': {
          tier: 'unlimited',
          run: () => ({ url: `ws://127.0.0.1:${port}${this.socketPath}` }),
        },
      },
      (method) => (method === 'apps.connections.open' ? this.appToken : this.botToken),
      () => this.settings.rateLimits,
    );
    this.route = router(
      guarded(this.url, {
        ...this.api.routes(),
        '/upload/:id': ({ params, request, response }) => this.receiveUpload(params.id, request, response),
        '/respond/:id': ({ params, request, response }) => this.receiveResponse(params.id, request, response),
        // On Enterprise Grid a file's address leads to another of Slack's hosts, which wants the token again.
        'GET /files-pri/:id{/*name}': ({ params, response }) =>
          send(response, 302, 'text/plain', '', { location: `/files-origin/${encodeURIComponent(params.id)}` }),
        'GET /files-origin/:id': ({ params, request, response }) => this.download(params.id, request, response),
        ...this.page.routes,
      }),
    );
    this.routePage = router(guarded(this.url, this.page.entrances));
    this.tidier = setInterval(() => this.tidy(), TIDY_MS);
  }

  /** A full disk must not end the process from inside a timer. */
  private tidy(): void {
    try {
      this.site.workspace.tidy();
    } catch (error) {
      process.emitWarning(`Could not tidy the practice channel: ${(error as Error).message}`);
    }
  }

  /** Answers every request, with 404 where the path is not its own. */
  readonly handleRequest = (request: IncomingMessage, response: ServerResponse): void => {
    if (!this.route(request, response) && !this.routePage(request, response)) sendText(response, 404, 'Not found');
  };

  readonly handleUpgrade = (request: IncomingMessage, socket: Duplex, head: Buffer): void => {
    if (isLocal(request) && request.url === this.socketPath) {
      this.sockets.handleUpgrade(request, socket, head, (opened) => this.link.accept(opened));
    } else if (isLocal(request) && request.url === '/practice/feed') {
      this.sockets.handleUpgrade(request, socket, head, (opened) => this.page.feed(opened));
    } else {
      socket.on('error', () => socket.destroy()).end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n');
    }
  };

  /** A driver records every call from then on, so only tests make one. */
  drive(): Driver {
    return new Driver(this.site, this.link, this.responses, this.api);
  }

  /** Ends its sockets. Stop the app first, or it will try to reconnect. */
  async close(): Promise<void> {
    clearInterval(this.tidier);
    const signal = AbortSignal.timeout(CLOSE_DEADLINE_MS);
    await Promise.all(
      [...this.sockets.clients].map((socket) => {
        socket.close(1001);
        return once(socket, 'close', { signal }).catch(() => socket.terminate());
      }),
    );
  }

  private async receiveUpload(id: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    let bytes: Uint8Array = await readBody(request, MAX_FILE_BYTES);
    const type = request.headers['content-type'] ?? '';
    if (type.startsWith('multipart/form-data')) {
      const form = await new Response(bytes, { headers: { 'content-type': type } }).formData();
      const parts = [...form.values()].filter((part) => typeof part !== 'string');
      bytes = new Uint8Array(await new Blob(parts).arrayBuffer());
    }
    this.uploads.receive(id, bytes);
    sendText(response, 200, `OK - ${bytes.length}`);
  }

  private async receiveResponse(id: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const args = { ...(parseJson(String(await readBody(request, MAX_JSON_BYTES))) as Json) };
    const call = { method: 'response_url', args, at: Date.now() };
    try {
      this.responses.use(id, args);
    } catch (error) {
      if (error instanceof Refusal) this.api.emit('call', { ...call, outcome: error.code, details: error.details });
      throw error;
    }
    this.api.emit('call', { ...call, outcome: 'ok' });
    sendText(response, 200, 'ok');
  }

  private async download(id: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    // Slack answers a download that it won't allow with its sign-in page and a 200.
    if (!this.settings.downloads || request.headers.authorization !== `Bearer ${this.botToken}`) {
      return send(response, 200, 'text/html; charset=utf-8', '<!DOCTYPE html><title>Sign in</title>');
    }
    const file = this.site.workspace.file(id);
    const headers = { 'content-disposition': 'attachment', 'content-length': file.size };
    send(response, 200, file.mimetype, await this.site.workspace.archive.readFile(file.id), headers);
  }
}

export type RunningPractice = Practice & { driver: Driver };

/** Starts the practice channel on a loopback server of its own, by default on any free port. */
export async function startPractice(options: PracticeOptions = {}): Promise<RunningPractice> {
  const server = createServer().listen(options.port ?? 0, '127.0.0.1');
  await once(server, 'listening');
  try {
    const practice = new Practice({ ...options, port: (server.address() as AddressInfo).port });
    server.on('request', practice.handleRequest).on('upgrade', practice.handleUpgrade);
    const closeSockets = practice.close.bind(practice);
    return Object.assign(practice, {
      driver: practice.drive(),
      async close(): Promise<void> {
        await closeSockets();
        server.close().closeAllConnections();
      },
    });
  } catch (error) {
    server.close();
    throw error;
  }
}
