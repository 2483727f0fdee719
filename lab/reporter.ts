/** What a team's tooling would tell the recorder: servers' own logs, a dead process's last words, and changes. */
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

const SHIP_MS = 1000;

export class Reporter {
  constructor(
    readonly recorder: string,
    private readonly folders: string[],
  ) {}

  /** A deploy, a flag or a setting, in the shape of `/v1/changes`. */
  async change(change: Record<string, unknown>): Promise<void> {
    const response = await this.post('changes', JSON.stringify({ ...change, time: new Date() }), 'application/json');
    if (!response.ok) throw new Error(`The recorder refused a change: ${await response.text()}`);
  }

  /** Ships a server's lines as they are, like a log agent. */
  follow(service: string, output: Readable | null): void {
    if (!output) return;
    const lines: string[] = [];
    createInterface({ input: output }).on('line', (line) => {
      if (lines.push(line) > 1) return;
      setTimeout(
        () => this.ship(`events?service=${service}&tz=UTC`, lines.splice(0).join('\n'), 'text/plain'),
        SHIP_MS,
      ).unref();
    });
  }

  event(fields: Record<string, unknown>): void {
    this.ship('events', JSON.stringify({ ...fields, time: new Date() }), 'application/json');
  }

  /** As with a real agent, lines are lost if the recorder has gone. */
  private ship(route: string, body: string, type: string): void {
    this.post(route, body, type)
      .then((response) => response.arrayBuffer())
      .catch(() => {});
  }

  private post(route: string, text: string, type: string): Promise<Response> {
    const body = this.folders.reduce((rest, folder) => rest.replaceAll(folder, '/app'), text);
    return fetch(`${this.recorder}/v1/${route}`, { method: 'POST', headers: { 'content-type': type }, body });
  }
}
