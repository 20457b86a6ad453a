import type { Protocol } from '../model/effects.ts';
import { genesis } from '../model/genesis.ts';
import type { Network, NodeId } from '../model/network.ts';
import type { Packet } from '../model/packets.ts';
import type { Commit } from './consequences.ts';
import { MemoryStore } from './memory-store.ts';
import type { LocalMove, Setup } from './moves.ts';
import type { Listener } from './worker.ts';
import { type Job, Worker, type WorkerHost } from './worker.ts';

/** One simulated node: its database, which survives a crash, and its workers (processes), which do not. */
export class SimulatedNode implements WorkerHost {
  readonly id: NodeId;
  readonly network: Network;
  /** The node's processes, by index. One that is down is undefined. */
  readonly workers: (Worker | undefined)[] = [];
  store: MemoryStore;
  /** Cut off from the broker. */
  cut = false;
  report: Listener;
  /** Called before a handler resumes, so that the explorer of all possible runs can note what it is about to read. */
  beforeResuming: ((worker: Worker, job: Job) => void) | null = null;
  /**
   * Replaces each transaction's unique id (token), so that the explorer finds states equal if only those ids differ.
   */
  fixedToken: string | null = null;
  readonly #program: { boot(): Protocol };
  #transactions = 0;
  #restores = 0;

  constructor(program: { boot(): Protocol }, { network, coldStart }: Setup, id: NodeId, report: Listener) {
    this.id = id;
    this.network = network;
    this.report = report;
    this.#program = program;
    const rows = genesis(network, id, nonceOf(id));
    const identity = coldStart ? rows.node.identity : nonceOf(network.clearing);
    this.store = new MemoryStore({ ...rows, node: { ...rows.node, identity } });
  }

  /** Carries out one action at this node. Returns false, and changes nothing, if the action is not possible now. */
  apply(move: LocalMove): boolean {
    if (!('worker' in move)) return this.#setCut(move.type === 'cut');
    const worker = this.workers[move.worker];
    if (!worker) return move.type === 'start' && this.#start(move.worker);
    switch (move.type) {
      case 'start':
        return false;
      case 'crash':
        this.workers[move.worker] = undefined;
        worker.die();
        return true;
      case 'request':
        worker.call(move);
        return true;
      case 'timer':
        return worker.fire(move.backgroundTask);
      default:
        return worker.step(move);
    }
  }

  canReceive(worker: number): boolean {
    return !this.cut && this.workers[worker] !== undefined;
  }

  receive(worker: number, packet: Packet): void {
    this.workers[worker]?.enqueue({ type: 'packet', packet });
  }

  nextToken(): string {
    return this.fixedToken ?? `${this.id}${++this.#transactions}`;
  }

  commit(commit: Commit): void {
    this.store.commit(commit.changes);
    this.report(commit);
    for (const worker of this.workers) worker?.answerDecided();
  }

  putBack(backup: MemoryStore): void {
    this.store = backup.copy();
    this.store.node = { ...backup.node, incarnation: `incarnation ${++this.#restores}` };
  }

  /** Adds a process without starting its `recover` task. */
  addWorker(index: number): Worker {
    const worker = new Worker(this, index, this.#program.boot());
    this.workers[index] = worker;
    return worker;
  }

  #start(index: number): true {
    this.addWorker(index).enqueueBackgroundTask({ type: 'recover' });
    return true;
  }

  #setCut(cut: boolean): boolean {
    if (this.cut === cut) return false;
    this.cut = cut;
    if (!cut) for (const worker of this.workers) worker?.enqueueBackgroundTask({ type: 'announce' });
    return true;
  }
}

function nonceOf(id: NodeId): string {
  return `nonce of ${id}`;
}
