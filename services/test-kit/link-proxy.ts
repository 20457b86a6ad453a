import { connect, createServer, type Socket } from 'node:net';
import { listenOnFreePort, loopback } from '../../shared/host/processes/free-port.ts';

export interface BlackHole {
  /**
   * Ends the outage. Bytes that were held up arrive late, as they would over TCP. With `loseConnections` the old
   * connections stay silent for ever and only new ones work, as when a firewall has forgotten them.
   */
  heal(options?: { loseConnections?: boolean }): void;
}

/** A TCP proxy between a node and a server. It can act as a black hole: pass no bytes, yet close no connection. */
export class LinkProxy {
  readonly #target: URL;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#accept(socket));
  readonly #sockets = new Set<Socket>();
  /** Maps each socket to the one at the other side of the proxy, for the connections that can still carry bytes. */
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

  /** Forwards a socket's bytes, or its closing, to the other side. During an outage it forwards neither. */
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
