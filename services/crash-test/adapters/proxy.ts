import type { Server, Socket } from 'node:net';
import { connect, createServer } from 'node:net';
import { loopback } from '../../../shared/host/processes/free-port.ts';
import type { Sandbox } from '../../../shared/host/sandbox/sandbox.ts';

// What the proxies of the data stores have in common.

/** How long the requests that a worker sent just before it disconnected may take to reach the server. */
const drainMs = 200;

/** A client's connection and the matching one to the server. It passes on one request at a time, even from a pipeline. */
export class ProxiedConnection {
  readonly client: Socket;
  readonly server: Socket;
  #last: Promise<void> = Promise.resolve();
  #waiting = 0;

  constructor(client: Socket, serverUrl: string) {
    this.client = client;
    this.server = connect(addressOf(serverUrl));
    for (const socket of [client, this.server]) socket.on('error', () => {});
    this.server.on('close', () => void this.#last.then(() => client.end()));
    // What a worker sent before it left still arrives, but a request that blocks must not go on taking work for it.
    client.on('close', () => {
      if (this.#waiting === 0) this.server.end();
      else setTimeout(() => this.server.end(), drainMs).unref();
    });
  }

  /** Runs `exchange` once the earlier ones have ended. If it resolves to false or throws, the connection ends. */
  enqueue(exchange: () => Promise<boolean>): void {
    this.#waiting++;
    this.#last = this.#last.then(async () => {
      this.#waiting--;
      if (!this.server.writable) return;
      const goesOn = await exchange().catch(() => false);
      if (!goesOn) this.hangUp();
      else if (this.client.destroyed && this.#waiting === 0) this.server.end();
    });
  }

  /** Ends the connection with an error that the client can still read. */
  refuse(error: Buffer | string): true {
    this.client.end(error);
    this.server.destroy();
    return true;
  }

  hangUp(): void {
    this.client.destroy();
    this.server.destroy();
  }
}

export function proxyServer(accept: (client: Socket) => void): Server {
  return createServer({ noDelay: true }, accept);
}

/** Exposes `proxy` in the sandbox, and gives `url` with the proxy's address in place of its own. */
export async function exposeAs(url: string, proxy: Server, sandbox: Sandbox): Promise<string> {
  return Object.assign(new URL(url), { host: `${loopback}:${await sandbox.expose(proxy)}` }).href;
}

function addressOf(url: string): { host: string; port: number; noDelay: true } {
  const { hostname, port } = new URL(url);
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port), noDelay: true };
}

/** Masks numbers, and words that hold a digit, such as ids and times. */
export function withoutIds(text: string): string {
  return text.replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi, '#').replace(/(?<![a-z\d])[a-z]*\d[a-z\d]*/gi, '#');
}
