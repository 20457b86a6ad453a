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
  /** Before a move takes effect. It may yet prove impossible. `packet` is the one that it names. */
  moving?(move: Move, packet?: Packet): void;
  happened?(happening: Happening): void;
  violated?(violation: Violation): void;
  /** After a move that was possible. */
  moved?(move: Move): void;
}

interface SimulatedBackup {
  readonly stores: ReadonlyMap<NodeId, MemoryStore>;
  /** The callers that had their answers by then. */
  readonly answered: ReadonlySet<number>;
}

/**
 * A whole network in memory, whose guarantees are checked at each move. It has no clock and no random numbers: the
 * scheduler or the explorer chooses every move.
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

  /** No worker runs yet: see `startWorld`. */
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

  /** False if the move is not possible now. Then nothing has changed. */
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
    // What a node has told its callers since the backup is undone with the rest.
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
  /** A step of its own. `text` follows the name of the node. */
  | { readonly type: 'call' | 'note'; readonly node: NodeId; readonly label: string; readonly text: string }
  /** The line, and the effect there, that took the steps of this move so far. */
  | { readonly type: 'line'; readonly name?: string; readonly line: number | undefined }
  /** The function that decides the coming commit. */
  | { readonly type: 'rule'; readonly name: string; readonly line: number | undefined }
  | { readonly type: 'log'; readonly node: NodeId; readonly text: string };

/** The code under test. The simulator knows nothing else about the protocol. */
export interface Program extends Judging {
  /** Called whenever a worker starts, so whatever it closes over is lost in a crash. */
  boot(): Protocol;
  /** Whether an ATM knows that it is cut off. Only traces show this. */
  isCutOff?(node: Node): boolean;
  /** A further check of each run that has settled. It reports through `world.ledgers.violate`. */
  checkSettled?(world: World): void;
  /** Called for each new world, to add an observer with checks of its own. */
  watch?(world: World): void;
  /** Called when a run is to be told as a trace. */
  listen?(onRemark: (remark: Remark) => void): void;
  /** How long a run may go without progress before it counts as stalled, if the usual time is too short. */
  readonly waitLimitMs?: number | undefined;
}
