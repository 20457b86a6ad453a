import { connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { loopback } from '../../supervisor/processes/free-port.ts';
import type { Sandbox } from '../../supervisor/sandbox/sandbox.ts';

// What the three proxies have in common: each hands what a worker says to a interceptor, which may hold it up or lose it.

/** One thing that a worker says on a wire, and for which it awaits an answer. */
export interface InterceptedRequest {
  /** `caller` is the worker's own answer to a request. */
  readonly wire: 'postgres' | 'redis' | 'http' | 'caller';
  /** Whom it is request to, as the report names them. */
  readonly peer: string;
  readonly text: string;
  /** The text without the values that change from one run to the next. */
  readonly normalized: string;
  /**
   * `own`: the application's. `take`: asks a queue for work. `queue`: a queue's bookkeeping, such as an
   * acknowledgement. `framing`: BEGIN, ROLLBACK and the like, which are shown but at which no fault lands.
   */
  readonly role: 'own' | 'take' | 'queue' | 'framing';
  /** The server may rightly keep it waiting for ever. */
  readonly blocks?: boolean;
  /** For a script that may take a BullMQ job: the queue's keys up to the last colon. */
  readonly takesFrom?: string | undefined;
}

export interface RequestOutcome {
  /** It returned or changed something. */
  readonly found: boolean;
  /** It made a change that outlives the worker. */
  readonly durable: boolean;
  /** A few words for the report. */
  readonly result: string;
}

export interface Interceptor {
  /**
   * Calls `deliver` when the step may go on, if ever. `deliver` gives nothing if the server hung up.
   * Resolves to whether the worker gets its answer; if not, the connection must end.
   */
  carry(request: InterceptedRequest, deliver: () => Promise<RequestOutcome | undefined>): Promise<boolean>;
  connected(peer: string): void;
  /** Says that the worker awaits an answer to something that is no step, such as its login. */
  awaits<Answer>(answer: Promise<Answer>): Promise<Answer>;
}

const lastWordsMs = 200;

/** Takes a client's requests one at a time, so that a fault can land between any two, even in a pipeline. */
export class Turns {
  readonly #client: Socket;
  readonly #server: Socket;
  #last: Promise<void> = Promise.resolve();
  #waiting = 0;

  constructor(client: Socket, server: Socket) {
    this.#client = client;
    this.#server = server;
    for (const socket of [client, server]) socket.on('error', () => {});
    server.on('close', () => void this.#last.then(() => client.end()));
    // What a worker sent before it left still arrives, but a request that blocks must not go on taking work for it.
    client.on('close', () => {
      if (this.#waiting === 0) server.end();
      else setTimeout(() => server.end(), lastWordsMs).unref();
    });
  }

  /** A turn that resolves to false, or cannot read the bytes, ends the connection. */
  take(turn: () => Promise<boolean>): void {
    this.#waiting++;
    this.#last = this.#last.then(async () => {
      this.#waiting--;
      if (!this.#server.writable) return;
      const goesOn = await turn().catch(() => false);
      if (!goesOn) this.hangUp();
      else if (this.#client.destroyed && this.#waiting === 0) this.#server.end();
    });
  }

  hangUp(): void {
    this.#client.destroy();
    this.#server.destroy();
  }
}

export function proxyServer(accept: (client: Socket) => void): Server {
  return createServer({ noDelay: true }, accept);
}

/** Passes bytes to the server at `url` and back, without reading them. */
export function forwardingServer(url: string): Server {
  return proxyServer((client) => pipeline(client, connect(addressOf(url)), client, () => {}));
}

/** Exposes `proxy` in the sandbox, and gives `url` with the proxy's address in place of its own. */
export async function exposeAs(url: string, proxy: Server, sandbox: Sandbox): Promise<string> {
  return Object.assign(new URL(url), { host: `${loopback}:${await sandbox.expose(proxy)}` }).href;
}

export function addressOf(url: string): { host: string; port: number; noDelay: true } {
  const { hostname, port } = new URL(url);
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port), noDelay: true };
}

/** Masks numbers, and words that hold a digit, such as ids and times. */
export function withoutIds(text: string): string {
  return text.replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi, '#').replace(/(?<![a-z\d])[a-z]*\d[a-z\d]*/gi, '#');
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 3)}...` : text;
}
