import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../../../shared/api/problem.ts';
import { linesOf } from '../../../shared/client/transport.ts';
import type { NodeProcess } from '../../../shared/control/network-control.ts';
import { noFaults } from '../../../shared/control/node-process.ts';
import type { Pace } from '../../../shared/control/pace.ts';
import { Unavailable } from '../../../shared/model/errors.ts';
import { describeRemedy } from '../../../shared/model/faults.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { NodeEvent, Timed } from '../../../shared/report/events.ts';
import type { Keeper, KeeperFault } from '../nodes/keeper.ts';
import { type Ailment, Container } from './container.ts';

const describeWithinMs = 2_000;
const injectWithinMs = 30_000;
const rewatchAfterMs = 500;

/** Controls a node in another container, over HTTP. That container may be stopped, paused or unreachable. */
export class RemoteKeeper implements Keeper {
  readonly #url: string;
  readonly #token: string;
  readonly #container: Container;
  /** Aborted when the container stops answering, to close connections that it may not have when it comes back. */
  #outage = new AbortController();
  #lastKnown: NodeProcess;
  #pace: Pace = 'normal';

  constructor(id: NodeId, url: string, token: string) {
    this.#url = url;
    this.#token = token;
    this.#container = new Container(id, url);
    this.#lastKnown = { id, up: false, state: 'stopped', pid: null, url, restarts: 0, faults: noFaults };
  }

  async describe(): Promise<NodeProcess> {
    const known = await this.#container.knownAilment();
    if (known) return this.#whileSick(known);
    try {
      const response = await this.#fetch('/process', AbortSignal.timeout(describeWithinMs));
      return this.#remember((await response.json()) as NodeProcess);
    } catch {
      return this.#whileSick(await this.#container.ailment());
    }
  }

  async inject(fault: KeeperFault): Promise<void> {
    if (fault.type === 'pace') this.#pace = fault.pace;
    // An order sent to a paused container would be carried out when it thaws, long after it was reported to fail.
    const { remedy } = await this.describe();
    if (remedy) throw new Unavailable(describeRemedy(remedy));
    await this.#order(fault);
  }

  watch(listener: (event: Timed<NodeEvent>) => void): () => void {
    const stopped = new AbortController();
    void this.#follow(listener, stopped.signal);
    return () => {
      this.#pace = 'normal';
      stopped.abort();
    };
  }

  #remember(described: NodeProcess): NodeProcess {
    // Set the pace (slow motion or single steps) again if the node missed a change or has been restarted since.
    if (described.faults.pace !== this.#pace) this.#order({ type: 'pace', pace: this.#pace }).catch(() => {});
    // The node knows its port, but not by which name others reach it.
    const url = new URL(this.#url);
    url.port = described.url.slice(described.url.lastIndexOf(':') + 1);
    this.#lastKnown = { ...described, url: url.origin };
    return this.#lastKnown;
  }

  /** Describes a node that does not answer. With no `ailment`, its container runs but is still starting. */
  #whileSick(ailment: Ailment | undefined): NodeProcess {
    if (ailment) {
      this.#outage.abort();
      this.#outage = new AbortController();
    }
    // A container that is started again forgets its injected faults, so forget them here too.
    if (ailment?.state === 'stopped') this.#lastKnown = { ...this.#lastKnown, pid: null, faults: noFaults };
    return { ...this.#lastKnown, up: false, state: 'starting', ...ailment };
  }

  async #order(fault: KeeperFault): Promise<void> {
    await (await this.#fetch('/faults', AbortSignal.timeout(injectWithinMs), fault)).text();
  }

  async #follow(listener: (event: Timed<NodeEvent>) => void, stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted) {
      try {
        if (!(await this.#container.knownAilment())) {
          const events = await this.#fetch('/events', AbortSignal.any([stopped, this.#outage.signal]));
          for await (const line of linesOf(events)) listener(JSON.parse(line));
        }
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
