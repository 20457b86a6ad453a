import type { Violation } from '../../model/guarantees.ts';
import { limits } from '../../model/limits.ts';
import { type NodeId, nodesOf } from '../../model/network.ts';
import type { Packet } from '../../model/packets.ts';
import { type Call, nodeCalled } from '../calls.ts';
import { checkConsequence } from '../checks/check.ts';
import { Ledgers } from '../checks/ledgers.ts';
import type { Setup } from '../moves.ts';
import { startWorkers } from '../replay.ts';
import { canMeet } from '../worker.ts';
import type { Program } from '../world.ts';
import { World } from '../world.ts';
import type { Allowance } from './bounds.ts';
import { Fingerprints } from './fingerprints.ts';
import {
  explorerToken,
  type Input,
  type ReadySerialQueue,
  SimulatedNodeGraph,
  type SimulatedNodeState,
} from './node-graph.ts';

/** A packet with a numeric id. Equal packets share one parcel, so that states are cheap to compare. */
export interface Parcel {
  readonly id: number;
  readonly packet: Packet;
  /** A number for the pair of sender and receiver. */
  readonly channel: number;
}

/** One state of the whole network. */
export interface State {
  simulatedNodes: readonly SimulatedNodeState[];
  /** The packets in the broker, sorted by channel, and within a channel in the order sent. */
  queued: readonly Parcel[];
  /** Delayed or duplicated packets, which may arrive at any time. Sorted by id. */
  strays: readonly Parcel[];
  /** A letter for each call: New, Waiting, Failed or Answered. */
  callers: string;
  /** The keys of the task queues whose running handler has been paused, sorted. */
  suspended: readonly string[];
}

export type Transition =
  Input | { readonly type: 'drop' | 'duplicate'; readonly packet: Packet } | { readonly type: 'wipe-broker' };

export interface Successor extends State {
  readonly actions: Transition[];
  readonly violations: Violation[];
}

type Visit = (successor: Successor) => void;

/**
 * The transitions between states. Some cost nothing: a node does its oldest work; if no node has work, a packet is
 * delivered in order or a caller makes a request; if there is nothing else to do, the shortest timers fire. Any other
 * transition counts as a fault, against the bounds.
 */
export class StateSpace {
  readonly start: State;
  readonly fingerprints = new Fingerprints();
  readonly #calls: readonly Call[];
  readonly #nodes: readonly NodeId[];
  readonly #graphs: readonly SimulatedNodeGraph[];
  readonly #parcels = new Map<number, Parcel>();
  readonly #ledgers: Ledgers;
  /** The state whose databases the checks see through `#ledgers`. */
  #shown: State & { readonly violations?: Violation[] };

  constructor(program: Program, setup: Setup, calls: readonly Call[], moduleState: boolean) {
    this.#calls = calls;
    this.#nodes = nodesOf(setup.network);
    this.#graphs = this.#nodes.map(
      (node) => new SimulatedNodeGraph(program, setup, node, this.fingerprints, moduleState),
    );
    this.#ledgers = new Ledgers(
      setup.network,
      program,
      (node) => this.#simulatedNodeOf(this.#shown, node).store,
      (violation) => this.#shown.violations?.push(violation),
    );
    const simulatedNodes = this.#graphs.map(({ root }) => root);
    this.#shown = { simulatedNodes, queued: [], strays: [], callers: 'N'.repeat(calls.length), suspended: [] };
    this.start = this.#startWorkers(new World(program, setup), branch(this.#shown));
  }

  /** Whether nothing can happen next unless a timer fires or a new request is made. */
  isQuiet(state: State): boolean {
    const { queued, strays, suspended, callers } = state;
    return queued.length + strays.length + suspended.length === 0 && !callers.includes('F') && !this.#nextWork(state);
  }

  isDrained(state: State): boolean {
    this.#shown = state;
    return this.#ledgers.areDrained();
  }

  forEachFree(state: State, visit: Visit): void {
    const work = this.#nextWork(state);
    if (work) return visit(this.#feed(branch(state), 'move' in work ? work.move : work));
    for (const parcel of deliverable(state)) {
      const { packet } = parcel;
      for (const { index: worker } of this.#simulatedNodeOf(state, packet.to).workers) {
        visit(this.#feed(without(state, parcel), { type: 'deliver', node: packet.to, worker, packet }));
      }
    }
    for (const [caller, call] of this.#calls.entries()) {
      if (state.callers[caller] !== 'F' && caller !== state.callers.indexOf('N')) continue;
      const node = nodeCalled(this.#ledgers.network, call);
      for (const { index: worker } of this.#simulatedNodeOf(state, node).workers) {
        visit(this.#feed(setCaller(branch(state), caller, 'W'), { type: 'request', node, worker, caller, call }));
      }
    }
    for (const key of state.suspended) {
      const serialQueue = state.simulatedNodes
        .flatMap(({ ready }) => ready)
        .find((serialQueue) => serialQueue.key === key) as ReadySerialQueue;
      visit(
        this.#feed({ ...branch(state), suspended: state.suspended.filter((other) => other !== key) }, serialQueue.move),
      );
    }
    // Work is unfinished and nothing is on its way, so time passes.
    if (this.isQuiet(state) && !this.isDrained(state)) {
      const waitsMs = state.simulatedNodes.flatMap(({ workers }) =>
        workers.flatMap(({ timers }) => timers.map(({ afterMs }) => afterMs)),
      );
      this.#fireTimers(state, Math.min(...waitsMs), visit);
    }
  }

  forEachFault(state: State, allowance: Allowance, visit: Visit, faultsAt = this.#nodes): void {
    const work = this.#nextWork(state);
    const serialQueue = work && 'move' in work && faultsAt.includes(work.move.node) ? work : undefined;
    if (serialQueue && allowance === 'crashes') {
      visit(this.#restart(state, serialQueue.move.node, serialQueue.move.worker));
    } else if (serialQueue && allowance === 'databaseFaults') {
      for (const type of ['failed-transaction', 'unknown-commit'] as const) {
        if (canMeet(serialQueue.effect, type)) visit(this.#feed(branch(state), { ...serialQueue.move, type }));
      }
    } else if (serialQueue && allowance === 'preemptions') {
      visit({ ...branch(state), suspended: [...state.suspended, serialQueue.key].sort() });
    } else if (!work && allowance === 'crashes') {
      for (const node of faultsAt) {
        for (const { index } of this.#simulatedNodeOf(state, node).workers) visit(this.#restart(state, node, index));
      }
    } else if (!work && allowance === 'misdeliveries') {
      misdeliver(state, visit);
    } else if (!work && allowance === 'earlyTimers') {
      this.#fireTimers(state, limits.idleProbeMs - 1, visit);
    }
  }

  /**
   * Computes the initial state by watching the full simulator start up, so that any path found can be replayed there.
   */
  #startWorkers(world: World, state: Successor): State {
    for (const simulatedNode of world.simulatedNodes.values()) simulatedNode.fixedToken = explorerToken;
    let delivered: Packet | undefined;
    world.observers.push({
      moving: (_move, packet) => {
        delivered = packet;
      },
      moved: (move) => {
        const { node, worker } = move as Extract<Input, { worker: number }>;
        this.#feed(state, delivered ? { type: 'deliver', node, worker, packet: delivered } : (move as Input));
      },
    });
    startWorkers(world);
    state.queued = [];
    for (const packet of world.broker.packets()) this.#post(state, packet, false);
    return state;
  }

  #simulatedNodeOf({ simulatedNodes }: State, node: NodeId): SimulatedNodeState {
    return simulatedNodes[this.#nodes.indexOf(node)] as SimulatedNodeState;
  }

  #nextWork({ simulatedNodes, suspended }: State): ReadySerialQueue | Input | undefined {
    for (let at = 0; at < simulatedNodes.length; at++) {
      const { ready, workers } = simulatedNodes[at] as SimulatedNodeState;
      for (const serialQueue of ready) if (!suspended.includes(serialQueue.key)) return serialQueue;
      for (const { index: worker, timers } of workers) {
        const due = timers.find(({ afterMs }) => afterMs === 0);
        if (due) return { type: 'timer', node: this.#nodes[at] as NodeId, worker, backgroundTask: due.key };
      }
    }
    return undefined;
  }

  #fireTimers(state: State, upToMs: number, visit: Visit): void {
    for (const node of this.#nodes) {
      for (const { index: worker, timers } of this.#simulatedNodeOf(state, node).workers) {
        for (const { key: backgroundTask, afterMs } of timers) {
          if (afterMs <= upToMs) visit(this.#feed(branch(state), { type: 'timer', node, worker, backgroundTask }));
        }
      }
    }
  }

  /**
   * A crashed worker restarts at once. Staying down for a while has the same effect as slow packets and callers, which
   * are explored anyway.
   */
  #restart(state: State, node: NodeId, worker: number): Successor {
    const next = {
      ...branch(state),
      suspended: state.suspended.filter((key) => !key.startsWith(`${node} ${worker} `)),
    };
    return this.#feed(this.#feed(next, { type: 'crash', node, worker }), { type: 'start', node, worker });
  }

  #feed(next: Successor, input: Input): Successor {
    const at = this.#nodes.indexOf(input.node);
    const graph = this.#graphs[at] as SimulatedNodeGraph;
    const {
      to,
      consequences,
      input: action,
    } = graph.follow(next.simulatedNodes[at] as SimulatedNodeState, this.#keyOf(input), input);
    next.simulatedNodes = next.simulatedNodes.with(at, to);
    next.actions.push(action);
    this.#shown = next;
    for (const consequence of consequences) {
      if (consequence.type === 'sent') this.#post(next, consequence.packet, false);
      else if (consequence.type === 'answered') setCaller(next, consequence.request.caller, 'A');
      else if (consequence.type === 'unanswered') setCaller(next, consequence.request.caller, 'F');
      checkConsequence(this.#ledgers, consequence);
    }
    if (input.type !== 'crash') return next;
    for (const consequence of consequences.toReversed()) {
      if (consequence.type === 'handed-back') this.#post(next, consequence.packet, true);
    }
    return next;
  }

  #keyOf(input: Input): string {
    const worker = 'worker' in input ? input.worker : '';
    if (input.type === 'deliver') return `${worker} ${this.fingerprints.ofPacket(input.packet)}`;
    if (input.type === 'request') return `${worker} caller ${input.caller}`;
    return `${worker} ${input.type} ${'serialQueue' in input ? input.serialQueue : 'backgroundTask' in input ? input.backgroundTask : ''}`;
  }

  #post(state: State, packet: Packet, first: boolean): void {
    if (!this.#nodes.includes(packet.to)) return;
    const id = this.fingerprints.ofPacket(packet);
    let parcel = this.#parcels.get(id);
    if (!parcel) {
      parcel = { id, packet, channel: this.fingerprints.ofText(`${packet.from}>${packet.to}`) };
      this.#parcels.set(id, parcel);
    }
    const { channel } = parcel;
    const before = state.queued.findIndex((other) => (first ? other.channel >= channel : other.channel > channel));
    state.queued = state.queued.toSpliced(before < 0 ? state.queued.length : before, 0, parcel);
  }
}

export function keyOf({ simulatedNodes, queued, strays, callers, suspended }: State): string {
  const numbers = [queued.length];
  for (const { id } of simulatedNodes) numbers.push(id);
  for (const { id } of queued) numbers.push(id);
  for (const { id } of strays) numbers.push(id);
  return [numbers, callers, suspended].join('|');
}

function branch({ simulatedNodes, queued, strays, callers, suspended }: State): Successor {
  return { simulatedNodes, queued, strays, callers, suspended, actions: [], violations: [] };
}

function setCaller(next: Successor, caller: number, letter: 'W' | 'F' | 'A'): Successor {
  next.callers = next.callers.slice(0, caller) + letter + next.callers.slice(caller + 1);
  return next;
}

function heads({ queued }: State): Parcel[] {
  return queued.filter(({ channel }, at) => channel !== queued[at - 1]?.channel);
}

function deliverable(state: State): { readonly packet: Packet; readonly parcel: Parcel; readonly isStray: boolean }[] {
  return [
    ...heads(state).map((parcel) => ({ packet: parcel.packet, parcel, isStray: false })),
    ...state.strays.map((parcel) => ({ packet: parcel.packet, parcel, isStray: true })),
  ];
}

function without(state: State, { parcel, isStray }: { parcel: Parcel; isStray: boolean }): Successor {
  const next = branch(state);
  if (isStray) next.strays = state.strays.toSpliced(state.strays.indexOf(parcel), 1);
  else next.queued = state.queued.toSpliced(state.queued.indexOf(parcel), 1);
  return next;
}

/**
 * Drops, delays or duplicates the first packet of each channel. That is enough, as each packet is first in its turn.
 */
function misdeliver(state: State, visit: Visit): void {
  for (const parcel of heads(state)) {
    const { packet } = parcel;
    const rest = without(state, { parcel, isStray: false });
    const strays = [...state.strays, parcel].sort((one, other) => one.id - other.id);
    visit({ ...branch(rest), actions: [{ type: 'drop', packet }] });
    visit({ ...branch(rest), strays });
    visit({ ...branch(state), strays, actions: [{ type: 'duplicate', packet }] });
  }
  if (state.queued.length + state.strays.length > 1) {
    visit({ ...branch(state), queued: [], strays: [], actions: [{ type: 'wipe-broker' }] });
  }
}
