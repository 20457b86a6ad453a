import type { Effect } from '../../model/effects.ts';
import type { NodeId } from '../../model/network.ts';
import type { Node } from '../../model/node.ts';
import { carriesMessages, type Packet } from '../../model/packets.ts';
import type { Consequence } from '../consequences.ts';
import type { MemoryStore } from '../memory-store.ts';
import type { LocalMove, SerialQueueMove, Setup, WorkerAddress } from '../moves.ts';
import { SimulatedNode } from '../simulated-node.ts';
import type { Job, Timer, Worker } from '../worker.ts';
import type { Program } from '../world.ts';
import type { Fingerprints } from './fingerprints.ts';

export const explorerToken = 'token';

export type PacketDelivery = WorkerAddress & { readonly type: 'deliver'; readonly packet: Packet };
export type Input = LocalMove | PacketDelivery;

export interface ReadySerialQueue {
  readonly move: SerialQueueMove;
  readonly effect: Effect;
  /** Identifies the node, the worker and the task queue, so it is unique in the network. */
  readonly key: string;
}

interface WorkerState {
  readonly index: number;
  readonly memory: Node;
  readonly timers: readonly Timer[];
  /** For each running handler, by the name of its task queue: a number that stands for all that it has read. */
  readonly seen: ReadonlyMap<string, number>;
  /** The requests and messages that this process has handled, if it may remember them outside the node. */
  readonly handled: readonly string[];
}

/** One distinct state of one node. */
export interface SimulatedNodeState {
  readonly id: number;
  readonly store: MemoryStore;
  readonly storeId: number;
  readonly workers: readonly WorkerState[];
  readonly ready: readonly ReadySerialQueue[];
  /** The state and the input from which this state was first reached. */
  readonly origin: { readonly from: SimulatedNodeState; readonly input: Input } | null;
  /** True if no suspended generator or module variable holds any state, so the fields above can recreate the node. */
  readonly isPlain: boolean;
  readonly transitions: Map<string, Transition>;
  /** A live node that is in this state. The first transition from here uses it, and later ones must build another. */
  spare: SimulatedNode | null;
}

export interface Transition {
  readonly to: SimulatedNodeState;
  readonly input: Input;
  readonly consequences: readonly Consequence[];
}

/**
 * The states of one node, and the transitions between them. The network has far more states than any one node, so each
 * transition of a node is computed once and then looked up. A suspended generator cannot be copied, so to try a second
 * input from such a state, the node's inputs are replayed from the last state that had none.
 */
export class SimulatedNodeGraph {
  readonly node: NodeId;
  /** The node's state before any of its processes has started. */
  readonly root: SimulatedNodeState;
  readonly #newSimulatedNode: () => SimulatedNode;
  readonly #fingerprints: Fingerprints;
  readonly #moduleState: boolean;
  readonly #states = new Map<string, SimulatedNodeState>();
  readonly #stores = new Map<number, MemoryStore>();

  constructor(program: Program, setup: Setup, node: NodeId, fingerprints: Fingerprints, moduleState: boolean) {
    this.node = node;
    this.#fingerprints = fingerprints;
    this.#moduleState = moduleState;
    this.#newSimulatedNode = () =>
      Object.assign(new SimulatedNode(program, setup, node, ignore), { fixedToken: explorerToken });
    const simulatedNode = this.#newSimulatedNode();
    this.root = this.#intern(simulatedNode, this.#storeId(simulatedNode), new Map(), null);
  }

  /** Gives the transition that `input` causes from a state. `key` identifies the input, for caching the result. */
  follow(from: SimulatedNodeState, key: string, input: Input): Transition {
    let transition = from.transitions.get(key);
    if (!transition) {
      transition = this.#compute(from, input);
      from.transitions.set(key, transition);
    }
    return transition;
  }

  #compute(from: SimulatedNodeState, input: Input): Transition {
    const simulatedNode = from.spare ?? this.#rebuild(from);
    from.spare = null;
    const seen = new Map<Job, number>();
    for (const { index, seen: bySerialQueue } of from.workers) {
      for (const [serialQueue, fingerprint] of bySerialQueue)
        seen.set(simulatedNode.workers[index]?.serialQueues.get(serialQueue)?.[0] as Job, fingerprint);
    }

    const consequences: Consequence[] = [];
    let { storeId } = from;
    simulatedNode.report = (happening) => {
      if (!('worker' in happening)) consequences.push(happening);
      if (happening.type === 'committed') storeId = this.#storeId(simulatedNode);
    };
    // A generator's variables cannot be read, but follow from the rows and memory that it has seen. So track those.
    simulatedNode.beforeResuming = (worker, job) => {
      const rows = job.effect && 'readSet' in job.effect ? `${from.storeId}` : '';
      seen.set(job, this.#fingerprints.ofText(`${seen.get(job)} ${rows} ${this.#fingerprints.ofMemory(worker)}`));
    };
    feed(simulatedNode, input);
    simulatedNode.report = ignore;
    simulatedNode.beforeResuming = null;
    return { to: this.#intern(simulatedNode, storeId, seen, { from, input }), input, consequences };
  }

  #storeId(simulatedNode: SimulatedNode): number {
    return this.#fingerprints.ofStore(simulatedNode.store, this.node === simulatedNode.network.clearing);
  }

  #intern(
    simulatedNode: SimulatedNode,
    storeId: number,
    seen: ReadonlyMap<Job, number>,
    origin: SimulatedNodeState['origin'],
  ): SimulatedNodeState {
    const running = simulatedNode.workers.filter((worker) => worker !== undefined);
    const handled = running.map((worker) => this.#handled(worker, origin));
    const key = `${storeId} ${running.map((worker, at) => `${this.#workerKey(worker, seen)} ${handled[at]}`).join('|')}`;
    const known = this.#states.get(key);
    if (known) return known;

    const store = this.#stores.get(storeId) ?? simulatedNode.store.copy();
    this.#stores.set(storeId, store);
    const state: SimulatedNodeState = {
      id: this.#states.size,
      store,
      storeId,
      workers: running.map((worker, at) => workerState(worker, seen, handled[at] ?? [])),
      ready: running.flatMap(readySerialQueues),
      origin,
      isPlain: running.every((worker) => !this.#moduleState && worker.isIdle),
      transitions: new Map(),
      spare: simulatedNode,
    };
    this.#states.set(key, state);
    return state;
  }

  #workerKey(worker: Worker, seen: ReadonlyMap<Job, number>): string {
    const fingerprints = this.#fingerprints;
    let key = `${worker.index} ${worker.recovered} ${fingerprints.ofMemory(worker)}`;
    for (const jobs of worker.serialQueues.values()) {
      for (const job of jobs) {
        key += ` ${fingerprints.ofTask(job.task)}:${seen.get(job) ?? ''}:${job.callers.map(({ caller }) => caller)}`;
      }
    }
    const timers = Array.from(worker.timers.values(), (timer) => `${timer.key} ${timer.afterMs}`).sort();
    return `${key} ${timers} ${worker.awaitingDecision.map(({ request, replayed }) => `${request.caller} ${replayed}`)}`;
  }

  /** Module variables cannot be read from outside, so states are told apart by the inputs that a process has had. */
  #handled(worker: Worker, origin: SimulatedNodeState['origin']): readonly string[] {
    if (!this.#moduleState || !origin) return [];
    const { from, input } = origin;
    const earlier = from.workers.find(({ index }) => index === worker.index)?.handled ?? [];
    if (!('worker' in input) || input.worker !== worker.index) return earlier;
    if (input.type === 'request') return [...new Set(earlier).add(`caller ${input.caller}`)].sort();
    if (input.type !== 'deliver' || !carriesMessages(input.packet)) return earlier;
    const { from: peer, messages } = input.packet;
    return [...new Set([...earlier, ...messages.map(({ seq }) => `${peer} ${seq}`)])].sort();
  }

  #rebuild(state: SimulatedNodeState): SimulatedNode {
    const inputs: Input[] = [];
    let plain = state;
    for (; !plain.isPlain && plain.origin; plain = plain.origin.from) inputs.push(plain.origin.input);
    const simulatedNode = this.#newSimulatedNode();
    simulatedNode.store = plain.store.copy();
    for (const { index, memory, timers } of plain.workers) {
      const worker = simulatedNode.addWorker(index);
      worker.recovered = true;
      Object.assign(worker.memory, copyMemory(memory));
      for (const timer of timers) worker.timers.set(timer.key, timer);
    }
    for (const input of inputs.reverse()) feed(simulatedNode, input);
    return simulatedNode;
  }
}

function ignore(): void {}

function feed(simulatedNode: SimulatedNode, input: Input): void {
  if (input.type === 'deliver') simulatedNode.receive(input.worker, input.packet);
  else simulatedNode.apply(input);
}

function copyMemory({ id, network, senders, ...added }: Node): Node {
  const copies = new Map(
    Array.from(senders, ([peer, sender]) => [peer, { ...sender, inFlight: [...sender.inFlight] }]),
  );
  return { id, network, senders: copies, ...(Object.keys(added).length > 0 && structuredClone(added)) };
}

function workerState(worker: Worker, seen: ReadonlyMap<Job, number>, handled: readonly string[]): WorkerState {
  const bySerialQueue = new Map<string, number>();
  for (const [serialQueue, [job]] of worker.serialQueues) {
    const fingerprint = job && seen.get(job);
    if (fingerprint !== undefined) bySerialQueue.set(serialQueue, fingerprint);
  }
  const { index, memory, timers } = worker;
  return { index, memory: copyMemory(memory), timers: [...timers.values()], seen: bySerialQueue, handled };
}

function readySerialQueues({ simulatedNode, index: worker, serialQueues }: Worker): ReadySerialQueue[] {
  return [...serialQueues].flatMap(([serialQueue, [job]]) => {
    const move = { type: 'step', node: simulatedNode.id, worker, serialQueue } as const;
    return job?.effect ? [{ move, effect: job.effect, key: `${simulatedNode.id} ${worker} ${serialQueue}` }] : [];
  });
}
