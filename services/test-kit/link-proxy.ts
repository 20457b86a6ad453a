import { connect, createServer, type Socket } from 'node:net';
import { listenOnFreePort, loopback } from '../../shared/host/processes/free-port.ts';

export interface BlackHole {
  /**
   * What was held up arrives late, as TCP would have it. With `loseConnections` the old connections stay
   * silent for ever and only new ones work, as when a firewall has forgotten them.
   */
  heal(options?: { loseConnections?: boolean }): void;
}

/** Stands between a node and one of its servers, and can fall silent without closing anything. */
export class LinkProxy {
  readonly #target: URL;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#accept(socket));
  readonly #sockets = new Set<Socket>();
  /** Each connection that can still carry bytes, from both of its sides. */
  readonly #others = new Map<Socket, Socket>();
  #silent = false;

  constructor(targetUrl: string) {
    this.#target = new URL(targetUrl);
  }

  /** Resolves to the URL that leads through the proxy. */
  async listen(): Promise<string> {
    const url = new URL(this.#target);
    url.host = `${loopback}:${await listenOnFreePort(this.#server)}`;
    return url.href;
  }

  blackHole(): BlackHole {
    this.#silent = true;
    for (const [socket, other] of this.#others) socket.unpipe(other).pause();
    return { heal: (options) => this.heal(options) };
  }

  heal({ loseConnections = false } = {}): void {
    if (!this.#silent) return;
    this.#silent = false;
    if (loseConnections) this.#others.clear();
    for (const socket of this.#others.keys()) this.#carry(socket);
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #accept(client: Socket): void {
    const { hostname, port, protocol } = this.#target;
    const usualPort = protocol.startsWith('redis') ? 6379 : 5432;
    const server = connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || usualPort, noDelay: true });
    this.#others.set(client, server).set(server, client);
    for (const socket of [client, server]) {
      this.#sockets.add(socket);
      socket.on('error', () => {});
      socket.on('close', () => {
        this.#sockets.delete(socket);
        this.#carry(socket);
      });
      this.#carry(socket);
    }
  }

  /** Passes on a socket's bytes, or its end. A black hole passes on neither. */
  #carry(socket: Socket): void {
    const other = this.#others.get(socket);
    if (this.#silent || !other) return;
    if (socket.destroyed) {
      this.#others.delete(socket);
      other.resume().end();
    } else {
      socket.pipe(other);
    }
  }
}
