import { Agent, type IncomingHttpHeaders, type OutgoingHttpHeaders, request } from 'node:http';
import type { NodeReport } from '../../shared/api/node-report.ts';
import type { NetworkControl, NodeProcess } from '../../shared/control/network-control.ts';
import { Unavailable } from '../../shared/model/errors.ts';
import { describeRemedy } from '../../shared/model/faults.ts';
import { limits } from '../../shared/model/limits.ts';
import { type NodeId, nodesOf } from '../../shared/model/network.ts';

const checkEveryMs = 250;
const reportWithinMs = 4_000;

export interface NodeRequest {
  readonly method: string;
  readonly path: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: Buffer | undefined;
  readonly withinMs: number;
  /** True for a request that waits for a status. These have their own limit, so they cannot crowd out transfers. */
  readonly longPoll?: boolean;
  /** The socket of the console's own caller. The request to the node is abandoned once that socket has closed. */
  readonly caller?: { readonly destroyed: boolean } | undefined;
}

export interface NodeAnswer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

interface OpenRequest {
  readonly longPoll: boolean;
  readonly deadlineMs: number;
  readonly caller: NodeRequest['caller'];
  abandon(why: string): void;
}

/**
 * The console's HTTP connections to the nodes. Each node has its own, so a node that does not answer delays no request
 * to another.
 */
export class NodeConnections {
  readonly #lines: ReadonlyMap<NodeId, NodeConnection>;

  constructor(control: NetworkControl, token: string | undefined) {
    const authorization = token === undefined ? {} : { authorization: `Bearer ${token}` };
    const lineTo = (id: NodeId): NodeConnection => new NodeConnection(() => control.node(id), authorization);
    this.#lines = new Map(nodesOf(control.definition).map((id) => [id, lineTo(id)]));
  }

  /** Throws `Unavailable` if no answer comes. */
  send(node: NodeId, outgoing: NodeRequest): Promise<NodeAnswer> {
    return this.#lineTo(node).send(outgoing);
  }

  /** Asks a node's process for its status. Gives undefined if the process does not answer. */
  async report(process: NodeProcess): Promise<NodeReport | undefined> {
    const outgoing = { method: 'GET', path: '/v1/node', withinMs: reportWithinMs };
    const asking = this.#lineTo(process.id).exchange(process, outgoing);
    const answer = await asking.catch(() => undefined);
    return answer?.status === 200 ? JSON.parse(answer.body.toString()) : undefined;
  }

  /** Forgets the cached state of the nodes. Call this after a fault has been injected or lifted. */
  distrust(): void {
    for (const line of this.#lines.values()) line.distrust();
  }

  close(): void {
    for (const line of this.#lines.values()) line.close();
  }

  #lineTo(node: NodeId): NodeConnection {
    const line = this.#lines.get(node);
    if (!line) throw new Error(`There is no node ${node}`);
    return line;
  }
}

/** The connections to one node, which stay open. A request fails soon if the node is down or frozen. */
class NodeConnection {
  readonly #describe: () => Promise<NodeProcess>;
  readonly #authorization: OutgoingHttpHeaders;
  // The time-out is below the node's own keep-alive time, so no request goes out on a connection that is closing.
  readonly #agent = new Agent({ keepAlive: true, timeout: 60_000 });
  readonly #open = new Set<OpenRequest>();
  #lastLook: { readonly process: Promise<NodeProcess>; trustedUntilMs: number } | undefined;
  #watching = false;

  constructor(describe: () => Promise<NodeProcess>, authorization: OutgoingHttpHeaders) {
    this.#describe = describe;
    this.#authorization = authorization;
  }

  async send(outgoing: NodeRequest): Promise<NodeAnswer> {
    const process = await this.#look();
    if (!process.up) throw new Unavailable(whyDown(process));
    if (this.#isFull(outgoing)) throw new Unavailable(`Too many requests are waiting for ${process.id}.`);
    return this.exchange(process, outgoing);
  }

  exchange({ id, url }: NodeProcess, outgoing: NodeRequest): Promise<NodeAnswer> {
    const { method, path, headers, body, withinMs, caller, longPoll = false } = outgoing;
    return new Promise((resolve, reject) => {
      const options = { method, path, headers: { ...headers, ...this.#authorization }, agent: this.#agent };
      const lost = (): void => open.abandon(`${id} went down before it answered.`);
      const sent = request(url, options, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', lost);
        response.on('end', () => {
          this.#open.delete(open);
          resolve({ status: response.statusCode ?? 502, headers: response.headers, body: Buffer.concat(chunks) });
        });
      });
      const open: OpenRequest = {
        longPoll,
        deadlineMs: performance.now() + withinMs,
        caller,
        abandon: (why) => {
          this.#open.delete(open);
          sent.destroy();
          reject(new Unavailable(why));
        },
      };
      this.#open.add(open);
      sent.on('error', lost).end(body);
      this.#watch(id);
    });
  }

  distrust(): void {
    this.#lastLook = undefined;
  }

  close(): void {
    this.#agent.destroy();
  }

  /**
   * Gives the state of the node's process, from a short-lived cache. Under Compose each look-up is an HTTP request,
   * which is too slow to make for every transfer.
   */
  #look(): Promise<NodeProcess> {
    if (this.#lastLook && performance.now() < this.#lastLook.trustedUntilMs) return this.#lastLook.process;
    const process = this.#describe().then((found) => {
      look.trustedUntilMs = found.up ? performance.now() + checkEveryMs : 0;
      if (found.up || look !== this.#lastLook) return found;
      for (const open of this.#open) open.abandon(whyDown(found));
      // A container may come back at another address, and nothing would close the idle connections to the old one.
      this.#agent.destroy();
      return found;
    });
    const look = { process, trustedUntilMs: Number.POSITIVE_INFINITY };
    this.#lastLook = look;
    return process;
  }

  #isFull({ longPoll = false }: NodeRequest): boolean {
    const most = limits.maxForwardedRequests;
    return this.#open.size >= most && [...this.#open].filter((open) => open.longPoll === longPoll).length >= most;
  }

  /** Checks the open requests for time-outs and callers that left. One timer serves them all, and stops when idle. */
  #watch(id: NodeId): void {
    if (this.#watching || this.#open.size === 0) return;
    this.#watching = true;
    setTimeout(async () => {
      for (const open of this.#open) {
        const late = performance.now() > open.deadlineMs;
        if (late || open.caller?.destroyed) open.abandon(`${id} did not answer in time.`);
      }
      if (this.#open.size > 0) await this.#look();
      this.#watching = false;
      this.#watch(id);
    }, checkEveryMs).unref();
  }
}

function whyDown({ id, state, remedy }: NodeProcess): string {
  return remedy ? describeRemedy(remedy) : `${id} is ${state}.`;
}
