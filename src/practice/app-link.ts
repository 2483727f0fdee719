/** The stand-in's calls to the app, with Slack's deadline for an acknowledgement. */
import { createHmac, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { WebSocket } from 'ws';
import { APP_ID, TEAM, USERS } from './directory.js';
import { Refusal } from './refusal.js';
import { ACK_DEADLINE_MS } from './settings.js';
import { type Json, newId } from './wire.js';

const MAX_RETRIES = 3;

export type EnvelopeType = 'events_api' | 'slash_commands' | 'interactive';

export interface Ack {
  /** How long the app took to acknowledge. */
  ackMs: number;
  payload?: Json;
}

/** Carries commands, interactions and events to the app: over Socket Mode, or as signed HTTP requests. */
export class AppLink {
  /** Where set, requests go here instead of down a socket. */
  requestUrl: string | null = null;
  /** How many of the next events are delivered twice. */
  duplicates = 0;
  private readonly sockets = new Set<WebSocket>();
  /** Emits `connect`, and each envelope's id when it is acknowledged. */
  private readonly signals = new EventEmitter().setMaxListeners(0);
  private turn = 0;

  constructor(
    private readonly signingSecret: string,
    private readonly patienceMs: () => number,
  ) {}

  accept(socket: WebSocket): void {
    this.sockets.add(socket);
    socket.on('close', () => this.sockets.delete(socket));
    socket.on('error', () => socket.terminate());
    socket.on('message', (data) => {
      try {
        const { envelope_id, payload } = JSON.parse(String(data));
        this.signals.emit(`ack ${envelope_id}`, payload);
      } catch {
        socket.close(1007, 'Not an acknowledgement');
      }
    });
    const hello = { type: 'hello', num_connections: this.sockets.size, connection_info: { app_id: APP_ID } };
    socket.send(JSON.stringify(hello));
    this.signals.emit('connect');
  }

  async connected(signal?: AbortSignal): Promise<void> {
    if (!this.requestUrl && this.sockets.size === 0) await once(this.signals, 'connect', { signal });
  }

  dropSockets(): void {
    for (const socket of this.sockets) socket.terminate();
    this.sockets.clear();
  }

  /** Asks the app to move to a new socket, as Slack does every few hours. */
  refreshSockets(): void {
    for (const socket of this.sockets) socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
    this.sockets.clear();
  }

  /** Sends once, and fails unless the app acknowledges in time. */
  async request(type: EnvelopeType, payload: Json, attempt = 0): Promise<Ack> {
    const started = performance.now();
    const deadlineMs = type === 'events_api' ? ACK_DEADLINE_MS : this.patienceMs();
    const signal = AbortSignal.timeout(deadlineMs);
    try {
      const answer = this.requestUrl
        ? await this.overHttp(this.requestUrl, type, payload, attempt, signal)
        : await this.overSocket(type, payload, attempt, signal);
      return { ackMs: performance.now() - started, payload: answer };
    } catch {
      throw new Refusal('operation_timeout', [`faultline did not answer within ${deadlineMs / 1000} seconds.`]);
    }
  }

  /** Sends an event once the app is there, and again while it goes unacknowledged. Nobody waits for this. */
  publish(event: Json): void {
    const payload = {
      type: 'event_callback',
      team_id: TEAM.id,
      api_app_id: APP_ID,
      event_id: newId('Ev'),
      event_time: Math.floor(Date.now() / 1000),
      authorizations: [{ team_id: TEAM.id, user_id: USERS.bot, is_bot: true, is_enterprise_install: false }],
      event,
    };
    void this.deliver(payload, 0);
    if (this.duplicates > 0) {
      this.duplicates--;
      void this.deliver(payload, 1);
    }
  }

  private async deliver(payload: Json, attempt: number): Promise<void> {
    await this.connected();
    await this.request('events_api', payload, attempt).catch(() =>
      attempt < MAX_RETRIES ? this.deliver(payload, attempt + 1) : undefined,
    );
  }

  private async overSocket(type: EnvelopeType, payload: Json, attempt: number, signal: AbortSignal): Promise<Json> {
    await this.connected(signal);
    const envelope = {
      envelope_id: randomUUID(),
      type,
      payload,
      accepts_response_payload: type === 'slash_commands',
      ...(type === 'events_api' && { retry_attempt: attempt, retry_reason: attempt > 0 ? 'timeout' : '' }),
    };
    // Slack may use any of an app's sockets, so take them in turn.
    [...this.sockets][this.turn++ % this.sockets.size].send(JSON.stringify(envelope));
    const [answer] = await once(this.signals, `ack ${envelope.envelope_id}`, { signal });
    return answer;
  }

  private async overHttp(
    url: string,
    type: EnvelopeType,
    payload: Json,
    attempt: number,
    signal: AbortSignal,
  ): Promise<Json | undefined> {
    const form = type === 'interactive' ? { payload: JSON.stringify(payload) } : (payload as Record<string, string>);
    const body = type === 'events_api' ? JSON.stringify(payload) : String(new URLSearchParams(form));
    const timestamp = String(Math.floor(Date.now() / 1000));
    const headers = {
      'content-type': type === 'events_api' ? 'application/json' : 'application/x-www-form-urlencoded',
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${createHmac('sha256', this.signingSecret).update(`v0:${timestamp}:${body}`).digest('hex')}`,
      ...(attempt > 0 && { 'x-slack-retry-num': String(attempt) }),
    };
    const response = await fetch(url, { method: 'POST', headers, body, signal });
    const text = await response.text();
    if (!response.ok) throw new Error(`The app answered ${response.status}.`);
    if (!text) return undefined;
    return response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : { text };
  }
}
