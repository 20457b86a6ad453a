import type { Effect } from '../../model/effects.ts';
import type { NodeId } from '../../model/network.ts';
import type { Node } from '../../model/node.ts';
import { carriesMessages, type Packet } from '../../model/packets.ts';
import type { Consequence } from '../consequences.ts';
import type { MemoryStore } from '../memory-store.ts';
import type { LaneMove, LocalMove, Setup, WorkerAddress } from '../moves.ts';
import { Site } from '../simulated-node.ts';
import type { Job, Timer, Worker } from '../worker.ts';
import type { Program } from '../world.ts';
import type { Fingerprints } from './fingerprints.ts';

export const explorerToken = 'token';

export type Delivery = WorkerAddress & { readonly type: 'deliver'; readonly packet: Packet };
export type Input = LocalMove | Delivery;

export interface ReadyLane {
  readonly move: LaneMove;
  readonly effect: Effect;
  /** Unique in the network. */
  readonly key: string;
}

interface WorkerState {
  readonly index: number;
  readonly memory: Node;
  readonly timers: readonly Timer[];
  /** For each running handler, by lane: a fingerprint of everything that it has seen. */
  readonly seen: ReadonlyMap<string, number>;
  /** The requests and messages that this process has handled, if it may remember them outside the node. */
  readonly handled: readonly string[];
}

/** One distinct state of one node. */
export interface SiteState {
  readonly id: number;
  readonly store: MemoryStore;
  readonly storeId: number;
  readonly workers: readonly WorkerState[];
  readonly ready: readonly ReadyLane[];
  /** How it was first reached. */
  readonly origin: { readonly from: SiteState; readonly input: Input } | null;
  /** No generator or module variable holds any of it, so it can be set up again from the fields above. */
  readonly isPlain: boolean;
  readonly transitions: Map<string, Transition>;
  /** A running site in this state, until the first transition uses it up. */
  spare: Site | null;
}

export interface Transition {
  readonly to: SiteState;
  readonly input: Input;
  readonly consequences: readonly Consequence[];
}

/**
 * The states of one node, and the moves between them. The network has far more states than any of its
 * nodes, so handlers run once for each local transition and the rest is look-up. A generator cannot be
 * copied: to branch from a suspended one, the node's inputs are replayed from its last plain state.
 */
export class SiteGraph {
  readonly node: NodeId;
  /** Before any worker has started. */
  readonly root: SiteState;
  readonly #newSite: () => Site;
  readonly #fingerprints: Fingerprints;
  readonly #moduleState: boolean;
  readonly #states = new Map<string, SiteState>();
  readonly #stores = new Map<number, MemoryStore>();

  constructor(program: Program, setup: Setup, node: NodeId, fingerprints: Fingerprints, moduleState: boolean) {
    this.node = node;
    this.#fingerprints = fingerprints;
    this.#moduleState = moduleState;
    this.#newSite = () => Object.assign(new Site(program, setup, node, ignore), { fixedToken: explorerToken });
    const site = this.#newSite();
    this.root = this.#intern(site, this.#storeId(site), new Map(), null);
  }

  /** `key` stands for the input, among those that this state can meet. */
  follow(from: SiteState, key: string, input: Input): Transition {
    let transition = from.transitions.get(key);
    if (!transition) {
      transition = this.#compute(from, input);
      from.transitions.set(key, transition);
    }
    return transition;
  }

  #compute(from: SiteState, input: Input): Transition {
    const site = from.spare ?? this.#rebuild(from);
    from.spare = null;
    const seen = new Map<Job, number>();
    for (const { index, seen: byLane } of from.workers) {
      for (const [lane, fingerprint] of byLane) seen.set(site.workers[index]?.lanes.get(lane)?.[0] as Job, fingerprint);
    }

    const consequences: Consequence[] = [];
    let { storeId } = from;
    site.report = (happening) => {
      if (!('worker' in happening)) consequences.push(happening);
      if (happening.type === 'committed') storeId = this.#storeId(site);
    };
    // A handler's variables follow from its task and from the rows and memory that it met on the way.
    site.beforeResuming = (worker, job) => {
      const rows = job.effect && 'needs' in job.effect ? `${from.storeId}` : '';
      seen.set(job, this.#fingerprints.ofText(`${seen.get(job)} ${rows} ${this.#fingerprints.ofMemory(worker)}`));
    };
    feed(site, input);
    site.report = ignore;
    site.beforeResuming = null;
    return { to: this.#intern(site, storeId, seen, { from, input }), input, consequences };
  }

  #storeId(site: Site): number {
    return this.#fingerprints.ofStore(site.store, this.node === site.network.clearing);
  }

  #intern(site: Site, storeId: number, seen: ReadonlyMap<Job, number>, origin: SiteState['origin']): SiteState {
    const running = site.workers.filter((worker) => worker !== undefined);
    const handled = running.map((worker) => this.#handled(worker, origin));
    const key = `${storeId} ${running.map((worker, at) => `${this.#workerKey(worker, seen)} ${handled[at]}`).join('|')}`;
    const known = this.#states.get(key);
    if (known) return known;

    const store = this.#stores.get(storeId) ?? site.store.copy();
    this.#stores.set(storeId, store);
    const state: SiteState = {
      id: this.#states.size,
      store,
      storeId,
      workers: running.map((worker, at) => workerState(worker, seen, handled[at] ?? [])),
      ready: running.flatMap(readyLanes),
      origin,
      isPlain: running.every((worker) => !this.#moduleState && worker.isIdle),
      transitions: new Map(),
      spare: site,
    };
    this.#states.set(key, state);
    return state;
  }

  #workerKey(worker: Worker, seen: ReadonlyMap<Job, number>): string {
    const fingerprints = this.#fingerprints;
    let key = `${worker.index} ${worker.recovered} ${fingerprints.ofMemory(worker)}`;
    for (const jobs of worker.lanes.values()) {
      for (const job of jobs) {
        key += ` ${fingerprints.ofTask(job.task)}:${seen.get(job) ?? ''}:${job.callers.map(({ caller }) => caller)}`;
      }
    }
    const timers = Array.from(worker.timers.values(), (timer) => `${timer.key} ${timer.afterMs}`).sort();
    return `${key} ${timers} ${worker.awaitingDecision.map(({ request, replayed }) => `${request.caller} ${replayed}`)}`;
  }

  /** Module variables cannot be read from outside. What a process has been given stands in for them. */
  #handled(worker: Worker, origin: SiteState['origin']): readonly string[] {
    if (!this.#moduleState || !origin) return [];
    const { from, input } = origin;
    const earlier = from.workers.find(({ index }) => index === worker.index)?.handled ?? [];
    if (!('worker' in input) || input.worker !== worker.index) return earlier;
    if (input.type === 'request') return [...new Set(earlier).add(`caller ${input.caller}`)].sort();
    if (input.type !== 'deliver' || !carriesMessages(input.packet)) return earlier;
    const { from: peer, messages } = input.packet;
    return [...new Set([...earlier, ...messages.map(({ seq }) => `${peer} ${seq}`)])].sort();
  }

  #rebuild(state: SiteState): Site {
    const inputs: Input[] = [];
    let plain = state;
    for (; !plain.isPlain && plain.origin; plain = plain.origin.from) inputs.push(plain.origin.input);
    const site = this.#newSite();
    site.store = plain.store.copy();
    for (const { index, memory, timers } of plain.workers) {
      const worker = site.addWorker(index);
      worker.recovered = true;
      Object.assign(worker.memory, copyMemory(memory));
      for (const timer of timers) worker.timers.set(timer.key, timer);
    }
    for (const input of inputs.reverse()) feed(site, input);
    return site;
  }
}

function ignore(): void {}

function feed(site: Site, input: Input): void {
  if (input.type === 'deliver') site.receive(input.worker, input.packet);
  else site.apply(input);
}

function copyMemory({ id, network, senders, ...added }: Node): Node {
  const copies = new Map(
    Array.from(senders, ([peer, sender]) => [peer, { ...sender, inFlight: [...sender.inFlight] }]),
  );
  return { id, network, senders: copies, ...(Object.keys(added).length > 0 && structuredClone(added)) };
}

function workerState(worker: Worker, seen: ReadonlyMap<Job, number>, handled: readonly string[]): WorkerState {
  const byLane = new Map<string, number>();
  for (const [lane, [job]] of worker.lanes) {
    const fingerprint = job && seen.get(job);
    if (fingerprint !== undefined) byLane.set(lane, fingerprint);
  }
  const { index, memory, timers } = worker;
  return { index, memory: copyMemory(memory), timers: [...timers.values()], seen: byLane, handled };
}

function readyLanes({ site, index: worker, lanes }: Worker): ReadyLane[] {
  return [...lanes].flatMap(([lane, [job]]) => {
    const move = { type: 'step', node: site.id, worker, lane } as const;
    return job?.effect ? [{ move, effect: job.effect, key: `${site.id} ${worker} ${lane}` }] : [];
  });
}
