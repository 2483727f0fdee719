/** Who may do what over HTTP. */
import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { redact } from '../../common/redact.js';
import type { Payload } from '../payload.js';
import { Refusal } from '../refusal.js';
import type { RecorderSettings, Scope, Token } from '../settings.js';
import { isSigned, isSignedWith } from './signatures.js';

const LOOPBACK_NAME = /^(?:localhost|127(?:\.\d+){3}|::1|\[::1\])(?::\d+)?$/i;
const BURST_SECONDS = 2;
/** The program's name at the start of a User-Agent. */
const PROGRAM = /^[\w. -]{1,60}(?=\/|$)/;

/** Of HTTP/1 or of gRPC. */
interface Request {
  headers: IncomingHttpHeaders;
}

function isLoopback(host: string): boolean {
  return LOOPBACK_NAME.test(host);
}

/** A token's holder, or anyone on this machine where there are no tokens. */
export class Sender {
  private balance: number;
  private refilled = performance.now();

  constructor(
    readonly name: string,
    private readonly bytesPerSecond: number,
    readonly token?: Token,
  ) {
    this.balance = bytesPerSecond * BURST_SECONDS;
  }

  /** What a payload needs to know of whoever sent it. */
  origin({ headers }: Request, protocol: string): Pick<Payload, 'source' | 'allowed' | 'service'> & { sender: string } {
    const program = redact(PROGRAM.exec(headers['user-agent'] ?? '')?.[0] ?? 'An unnamed program');
    const allowed = this.token?.services;
    return {
      source: `token ${this.name}`,
      sender: `${program} (${protocol}${this.token ? `, token ${this.name}` : ''})`,
      allowed,
      service: allowed?.length === 1 ? allowed[0] : undefined,
    };
  }

  /** A body is let through while the token bucket is not empty, so that one larger than the rate is slow but possible. */
  spend(bytes: number): void {
    const { bytesPerSecond: rate } = this;
    const now = performance.now();
    this.balance = Math.min(rate * BURST_SECONDS, this.balance + ((now - this.refilled) * rate) / 1000);
    this.refilled = now;
    if (this.balance < 0)
      throw new Refusal('rate', `${this.name} may send ${rate} bytes a second.`, Math.ceil(-this.balance / rate));
    this.balance -= bytes;
  }
}

/** Looking up a hash tells an observer of the timing nothing about a token. */
function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('base64');
}

/** Shippers that only know a user name and a password give the token as the password. */
function secretIn({ headers }: Request): string | undefined {
  const [scheme, value] = headers.authorization?.split(/ +/) ?? [];
  if (scheme?.toLowerCase() !== 'basic') return value;
  return Buffer.from(value ?? '', 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
}

/** A web page can reach loopback too, directly or by pointing its own name at it, and so can a proxy's clients. */
function isFromThisMachine({ headers }: Request, scope: Scope): boolean {
  const { host = String(headers[':authority']), origin } = headers;
  const isOwnPage = scope === 'crashes' && isLoopback(origin?.replace(/^https?:\/\//, '') ?? '');
  return isLoopback(host) && (origin === undefined || isOwnPage) && !headers['x-forwarded-for'] && !headers.forwarded;
}

export class Access {
  private readonly senders: Map<string, Sender>;
  private readonly local: Sender;

  constructor(private readonly settings: RecorderSettings) {
    const { tokens, limits } = settings;
    this.local = new Sender('This machine', limits.rate);
    this.senders = new Map(
      tokens.map((token) => [hashOf(token.token), new Sender(token.name, token.rate ?? limits.rate, token)]),
    );
  }

  /** Why a port that listens on `host` cannot take telemetry, if it cannot. */
  objectionTo(host: string, encrypted: boolean): string | null {
    if (isLoopback(host)) return null;
    if (this.senders.size === 0)
      return `Telemetry on ${host} needs tokens. List them under "recorder" in faultline.yaml.`;
    if (encrypted || this.settings.plaintext) return null;
    return `Telemetry on ${host} needs TLS. Set recorder.listen.tls, or recorder.plaintext behind a proxy that ends TLS.`;
  }

  admit(request: Request, query: URLSearchParams, scope: Scope): Sender {
    if (this.senders.size === 0) {
      if (isFromThisMachine(request, scope)) return this.local;
      throw new Refusal(
        'forbidden',
        'With no tokens set up, the recorder only answers programs on its own machine, at 127.0.0.1.',
      );
    }
    const given = secretIn(request);
    const sender = this.senders.get(hashOf(given ?? query.get('token') ?? ''));
    if (!sender?.token) throw new Refusal('unauthorized', 'Send a known token as "Authorization: Bearer TOKEN".');
    const { scopes } = sender.token;
    // A browser's beacon cannot set a header. A token in a URL is public, so it must be good for nothing else.
    if (given === undefined && scopes.some((each) => each !== 'crashes'))
      throw new Refusal('unauthorized', 'Only a token whose one scope is "crashes" may be given in the URL.');
    return withScope(sender, scope);
  }

  /** Whether its sender can only be known from its body, by {@link admitSigned}. */
  needsBody({ headers }: Request): boolean {
    return this.senders.size > 0 && headers.authorization === undefined && isSigned(headers);
  }

  admitSigned({ headers }: Request, body: Uint8Array, scope: Scope): Sender {
    const sender = [...this.senders.values()].find(({ token }) => token && isSignedWith(token.token, headers, body));
    if (sender) return withScope(sender, scope);
    throw new Refusal('unauthorized', "The signature matches no token. List the webhook's secret as a token.");
  }
}

function withScope(sender: Sender, scope: Scope): Sender {
  if (sender.token?.scopes.includes(scope)) return sender;
  throw new Refusal('forbidden', `This token lacks the scope "${scope}".`);
}
