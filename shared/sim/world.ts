import type { Protocol } from '../model/effects.ts';
import type { Property, Violation } from '../model/guarantees.ts';
import { type NetworkDefinition, type NodeId, nodesOf } from '../model/network.ts';
import type { Node } from '../model/node.ts';
import type { Packet } from '../model/packets.ts';
import type { AnyOutcome } from '../model/requests.ts';
import { SimulatedBroker } from './broker.ts';
import { checkConsequence } from './checks/check.ts';
import { type Judging, Ledgers } from './checks/ledgers.ts';
import type { MemoryStore } from './memory-store.ts';
import type { Move, PacketMove, RequestMove, RestoreMove, Script, Setup } from './moves.ts';
import { SimulatedNode } from './simulated-node.ts';
import type { Happening } from './worker.ts';

export interface Caller {
  readonly request: RequestMove;
  state: 'waiting' | 'failed' | 'answered';
  outcome: AnyOutcome | null;
}

export interface Observer {
  /** Called before a move (a simulator action), which may yet prove impossible. `packet` is the one it acts on. */
  moving?(move: Move, packet?: Packet): void;
  happened?(happening: Happening): void;
  violated?(violation: Violation): void;
  /** Called after a move has been carried out. */
  moved?(move: Move): void;
}

interface SimulatedBackup {
  readonly stores: ReadonlyMap<NodeId, MemoryStore>;
  /** The callers that had been answered when the backup was made. */
  readonly answered: ReadonlySet<number>;
}

/**
 * A whole network in memory, whose guarantees are checked at each move (a request, delivery, crash or other action). It
 * has no clock and no random numbers: the scheduler, or the explorer of all possible runs, chooses every move.
 */
export class World {
  readonly program: Program;
  readonly setup: Setup;
  readonly network: NetworkDefinition;
  readonly simulatedNodes = new Map<NodeId, SimulatedNode>();
  readonly broker: SimulatedBroker;
  readonly ledgers: Ledgers;
  readonly callers = new Map<number, Caller>();
  /** The first violation of each property, in the order found. */
  readonly violations = new Map<Property, Violation>();
  readonly observers: Observer[] = [];
  /** The moves made since the setup, if they are being kept. */
  moves: Move[] | null = null;
  #backup: SimulatedBackup | undefined;

  /** Creates the nodes with no process running yet. `startWorld` also starts them. */
  constructor(program: Program, setup: Setup) {
    this.program = program;
    this.setup = setup;
    this.network = setup.network;
    const nodes = nodesOf(setup.network);
    for (const id of nodes)
      this.simulatedNodes.set(id, new SimulatedNode(program, setup, id, (happening) => this.#happened(happening)));
    this.broker = new SimulatedBroker(nodes);
    this.ledgers = new Ledgers(
      setup.network,
      program,
      (id) => this.simulatedNode(id).store,
      (violation) => this.#violated(violation),
    );
  }

  get script(): Script {
    return { setup: this.setup, moves: this.moves ?? [] };
  }

  simulatedNode(id: NodeId): SimulatedNode {
    const simulatedNode = this.simulatedNodes.get(id);
    if (!simulatedNode) throw new Error(`There is no node ${id}`);
    return simulatedNode;
  }

  /** Carries out one move. Returns false, and changes nothing, if the move is not possible now. */
  apply(move: Move): boolean {
    const packet = 'kind' in move ? this.broker.find(move) : undefined;
    for (const observer of this.observers) observer.moving?.(move, packet);
    if (!this.#carryOut(move, packet)) return false;
    this.moves?.push(move);
    for (const observer of this.observers) observer.moved?.(move);
    return true;
  }

  #carryOut(move: Move, packet: Packet | undefined): boolean {
    switch (move.type) {
      case 'wipe-broker':
        this.broker.wipe();
        return true;
      case 'backup':
        return this.#backUp();
      case 'restore':
        return this.#restore(move);
      case 'deliver':
      case 'drop':
      case 'duplicate':
        return packet !== undefined && this.#movePacket(move, packet);
      case 'request':
        return this.#request(move);
      default:
        return this.simulatedNode(move.node).apply(move);
    }
  }

  #backUp(): true {
    this.#backup = {
      stores: new Map([...this.simulatedNodes].map(([id, { store }]) => [id, store.copy()])),
      answered: new Set([...this.callers.keys()].filter((caller) => this.callers.get(caller)?.state === 'answered')),
    };
    return true;
  }

  #restore({ nodes }: RestoreMove): boolean {
    const backup = this.#backup;
    if (!backup || nodes.some((node) => this.simulatedNode(node).workers.some((worker) => worker && !worker.isIdle)))
      return false;
    for (const [node, store] of backup.stores) if (nodes.includes(node)) this.simulatedNode(node).putBack(store);
    if (nodes.length < this.simulatedNodes.size) this.ledgers.history = 'torn';
    else if (this.ledgers.history === 'unbroken') this.ledgers.history = 'restored';
    // Forget the answers given since the backup, because the restore has undone the commits behind them.
    for (const [caller, { request, state }] of this.callers) {
      if (state === 'answered' && nodes.includes(request.node) && !backup.answered.has(caller))
        this.callers.delete(caller);
    }
    return true;
  }

  #movePacket({ type, node, worker }: PacketMove, packet: Packet): boolean {
    const simulatedNode = this.simulatedNode(node);
    if (type === 'deliver' && !simulatedNode.canReceive(worker)) return false;
    if (type === 'duplicate') this.#happened({ type: 'sent', packet: { ...packet }, isCopy: true });
    else this.broker.remove(packet);
    if (type === 'deliver') simulatedNode.receive(worker, packet);
    return true;
  }

  #request(request: RequestMove): boolean {
    if ((this.callers.get(request.caller)?.state ?? 'failed') !== 'failed') return false;
    this.callers.set(request.caller, { request, state: 'waiting', outcome: null });
    if (!this.simulatedNode(request.node).apply(request)) this.#happened({ type: 'unanswered', request });
    return true;
  }

  #happened(happening: Happening): void {
    if (happening.type === 'sent' || happening.type === 'handed-back') {
      this.broker.inbox(happening.packet.to).push(happening.packet);
    } else if (happening.type === 'answered') {
      const { request, outcome } = happening;
      this.callers.set(request.caller, { request, state: 'answered', outcome });
    } else if (happening.type === 'unanswered') {
      this.callers.set(happening.request.caller, { request: happening.request, state: 'failed', outcome: null });
    }
    for (const observer of this.observers) observer.happened?.(happening);
    checkConsequence(this.ledgers, happening);
  }

  #violated(violation: Violation): void {
    if (this.violations.has(violation.property)) return;
    this.violations.set(violation.property, violation);
    for (const observer of this.observers) observer.violated?.(violation);
  }
}

/** What a student's code did, beyond the commits, messages and replies that the simulator sees for itself. */
export type Remark =
  /** Becomes a separate step of the trace, whose sentence is the node's name followed by `text`. */
  | { readonly type: 'call' | 'note'; readonly node: NodeId; readonly label: string; readonly text: string }
  /** The line of the student's file, and the I/O call on it, that caused this move's steps so far. */
  | { readonly type: 'line'; readonly name?: string; readonly line: number | undefined }
  /** The student's function that decides the next commit. */
  | { readonly type: 'rule'; readonly name: string; readonly line: number | undefined }
  | { readonly type: 'log'; readonly node: NodeId; readonly text: string };

/** The code under test. The simulator knows nothing else about the protocol. */
export interface Program extends Judging {
  /** Called whenever a node's process starts, so that any state in the handlers' closures is lost in a crash. */
  boot(): Protocol;
  /** Whether an ATM knows that it is cut off. Only traces show this. */
  isCutOff?(node: Node): boolean;
  /** An extra check of each run, once all its work has finished. It reports through `world.ledgers.violate`. */
  checkSettled?(world: World): void;
  /** Called for each new world, to add an observer with checks of its own. */
  watch?(world: World): void;
  /** Called when a run is to be described step by step, so that the code can add remarks of its own. */
  listen?(onRemark: (remark: Remark) => void): void;
  /** How long a run may go without progress before it counts as stalled, if the usual time is too short. */
  readonly waitLimitMs?: number | undefined;
}
