import { Agent, type IncomingHttpHeaders, type OutgoingHttpHeaders, request } from 'node:http';
import type { NodeReport } from '../../shared/api/node-report.ts';
import { limits } from '../../shared/model/limits.ts';
import type { NodeId } from '../../shared/model/network.ts';
import type { NetworkControl, NodeProcess } from '../../shared/runtime/network-control.ts';
import { Unavailable } from '../../shared/runtime/unavailable.ts';

const checkEveryMs = 250;
const reportWithinMs = 4_000;

export interface NodeRequest {
  readonly method: string;
  readonly path: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: Buffer | undefined;
  readonly withinMs: number;
  /** Long polls are counted apart, so that they cannot crowd out transfers. */
  readonly longPoll?: boolean;
  /** The request is given up once this has closed. */
  readonly caller?: { readonly destroyed: boolean } | undefined;
}

export interface NodeAnswer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

interface OpenRequest {
  readonly node: NodeId;
  readonly longPoll: boolean;
  readonly deadlineMs: number;
  readonly caller: NodeRequest['caller'];
  abandon(why: string): void;
}

/** HTTP to the nodes, over connections that stay open. A request to a node that is down or frozen fails soon. */
export class NodeConnections {
  readonly #control: NetworkControl;
  readonly #authorization: OutgoingHttpHeaders;
  // Below the nodes' own keep-alive time, so that no request is sent on a connection that is being closed.
  readonly #agent = new Agent({ keepAlive: true, timeout: 60_000 });
  readonly #open = new Set<OpenRequest>();
  #processes: readonly NodeProcess[] = [];
  #readAtMs = 0;
  #watching = false;

  constructor(control: NetworkControl, token: string | undefined) {
    this.#control = control;
    this.#authorization = token === undefined ? {} : { authorization: `Bearer ${token}` };
  }

  /** Throws `Unavailable` if no answer comes. */
  async send(node: NodeId, outgoing: NodeRequest): Promise<NodeAnswer> {
    // Under Compose, asking the supervisors is itself a round of requests, too dear to make for each transfer.
    const trusted = Date.now() - this.#readAtMs < checkEveryMs && this.#find(node)?.up;
    if (!trusted) await this.refresh();
    const process = this.#find(node);
    if (!process?.up) throw new Unavailable(`${node} is ${process?.state ?? 'unknown'}.`);
    if (this.#isFull(node, outgoing)) throw new Unavailable(`Too many requests are waiting for ${node}.`);
    return this.#exchange(process, outgoing);
  }

  /** Undefined if the process does not answer. */
  async report(process: NodeProcess): Promise<NodeReport | undefined> {
    const outgoing = { method: 'GET', path: '/v1/node', withinMs: reportWithinMs };
    const answer = await this.#exchange(process, outgoing).catch(() => undefined);
    return answer?.status === 200 ? JSON.parse(answer.body.toString()) : undefined;
  }

  /** Learns which nodes are up, and gives up on those that are not. */
  async refresh(): Promise<void> {
    this.#readAtMs = Date.now();
    this.#processes = await this.#control.nodes();
    for (const open of this.#open) {
      const process = this.#find(open.node);
      if (!process?.up) open.abandon(`is ${process?.state}`);
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  #isFull(node: NodeId, { longPoll = false }: NodeRequest): boolean {
    const most = limits.maxForwardedRequests;
    const alike = (open: OpenRequest): boolean => open.node === node && open.longPoll === longPoll;
    return this.#open.size >= most && [...this.#open].filter(alike).length >= most;
  }

  #find(node: NodeId): NodeProcess | undefined {
    return this.#processes.find(({ id }) => id === node);
  }

  #exchange({ id, url }: NodeProcess, outgoing: NodeRequest): Promise<NodeAnswer> {
    const { method, path, headers, body, withinMs, caller, longPoll = false } = outgoing;
    return new Promise((resolve, reject) => {
      const options = { method, path, headers: { ...headers, ...this.#authorization }, agent: this.#agent };
      const lost = (): void => open.abandon('went down before it answered');
      const sent = request(url, options, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', lost);
        response.on('end', () => {
          this.#open.delete(open);
          resolve({ status: response.statusCode ?? 502, headers: response.headers, body: Buffer.concat(chunks) });
        });
      });
      const open: OpenRequest = {
        node: id,
        longPoll,
        deadlineMs: Date.now() + withinMs,
        caller,
        abandon: (why) => {
          this.#open.delete(open);
          sent.destroy();
          reject(new Unavailable(`${id} ${why}.`));
        },
      };
      this.#open.add(open);
      sent.on('error', lost).end(body);
      this.#watch();
    });
  }

  /** One timer serves all open requests, and none runs while there are none. */
  #watch(): void {
    if (this.#watching || this.#open.size === 0) return;
    this.#watching = true;
    setTimeout(async () => {
      for (const open of this.#open) {
        if (Date.now() > open.deadlineMs || open.caller?.destroyed) open.abandon('did not answer in time');
      }
      if (this.#open.size > 0) await this.refresh().catch(() => undefined);
      this.#watching = false;
      this.#watch();
    }, checkEveryMs).unref();
  }
}
