import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../../../shared/api/problem.ts';
import { linesOf } from '../../../shared/client/lines.ts';
import type { NodeEvent, Timed } from '../../../shared/events/events.ts';
import { noFaults } from '../../../shared/model/faults.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { NodeProcess } from '../../../shared/runtime/network-control.ts';
import { Unavailable } from '../../../shared/runtime/unavailable.ts';
import type { Keeper, KeeperFault } from '../nodes/keeper.ts';

const describeWithinMs = 2_000;
const injectWithinMs = 30_000;
const rewatchAfterMs = 500;

/** The keeper of a node in another container. A container that is down shows as a stopped node. */
export class RemoteKeeper implements Keeper {
  readonly #url: string;
  readonly #token: string;
  #lastKnown: NodeProcess;

  constructor(id: NodeId, url: string, token: string) {
    this.#url = url;
    this.#token = token;
    this.#lastKnown = { id, up: false, state: 'stopped', pid: null, url, restarts: 0, faults: noFaults };
  }

  async describe(): Promise<NodeProcess> {
    try {
      const response = await this.#fetch('/process', AbortSignal.timeout(describeWithinMs));
      const described = (await response.json()) as NodeProcess;
      // The node knows its port, but not by which name others reach it.
      const url = new URL(this.#url);
      url.port = described.url.slice(described.url.lastIndexOf(':') + 1);
      this.#lastKnown = { ...described, url: url.origin };
      return this.#lastKnown;
    } catch {
      return { ...this.#lastKnown, up: false, state: 'stopped', pid: null };
    }
  }

  async inject(fault: KeeperFault): Promise<void> {
    await (await this.#fetch('/faults', AbortSignal.timeout(injectWithinMs), fault)).text();
  }

  watch(listener: (event: Timed<NodeEvent>) => void): () => void {
    const stopped = new AbortController();
    void this.#follow(listener, stopped.signal);
    return () => stopped.abort();
  }

  async #follow(listener: (event: Timed<NodeEvent>) => void, stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted) {
      try {
        for await (const line of linesOf(await this.#fetch('/events', stopped))) listener(JSON.parse(line));
      } catch {
        // The container is down or restarting, which `describe` reports.
      }
      await sleep(rewatchAfterMs, undefined, { ref: false });
    }
  }

  async #fetch(path: string, signal: AbortSignal, body?: object): Promise<Response> {
    const response = await fetch(this.#url + path, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
      signal,
    }).catch((cause) => {
      throw new Unavailable(`The container of ${this.#lastKnown.id} does not answer.`, { cause });
    });
    if (!response.ok) throw new Unavailable(((await response.json()) as Problem).detail);
    return response;
  }
}
