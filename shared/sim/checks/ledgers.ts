import { Books } from '../../model/books.ts';
import type { Property, Violation } from '../../model/guarantees.ts';
import { findAtm, type NetworkDefinition, type NodeId, nodesOf } from '../../model/network.ts';
import type { Entry, StatusAndReason, Transfer } from '../../model/records.ts';
import type { MemoryStore } from '../memory-store.ts';

/** What the checks need to know of the code under test. */
export interface Judging {
  /** The status that the API would report. `books` holds the clearing bank's rows, with the transfer's steps. */
  statusOf(books: Books, transfer: Transfer): StatusAndReason;
  /** If true, check only the end of each run, and errors thrown by handlers. Commits and replies go unchecked. */
  readonly onlyAtRest?: boolean;
}

/**
 * A view of every database at one instant, which no real node has, for the simulator's checks. Checks keep no state and
 * look only at what a commit touched. So they stay fast in a long run, and still work when the explorer (which tries
 * every order of events) goes back to an earlier state and continues differently.
 */
export class Ledgers {
  readonly network: NetworkDefinition;
  readonly nodes: readonly NodeId[];
  readonly of: (node: NodeId) => MemoryStore;
  readonly report: (violation: Violation) => void;
  readonly program: Judging;
  /**
   * Whether backups have been restored: never (`unbroken`), at all nodes together (`restored`), or at only some
   * (`torn`). In the last case the guarantees for each instant no longer apply.
   */
  history: 'unbroken' | 'restored' | 'torn' = 'unbroken';

  constructor(network: NetworkDefinition, program: Judging, of: Ledgers['of'], report: Ledgers['report']) {
    this.network = network;
    this.nodes = nodesOf(network);
    this.of = of;
    this.report = report;
    this.program = program;
  }

  get clearing(): MemoryStore {
    return this.of(this.network.clearing);
  }

  violate(property: Property, message: string): void {
    this.report({ property, message });
  }

  /** A node's name for use in a sentence, such as "Bank A" or "ATM1". */
  name(node: NodeId): string {
    return findAtm(this.network, node) ? node : `Bank ${node}`;
  }

  /** The entries of all banks for one transfer or withdrawal. */
  entriesAbout(reference: string): Entry[] {
    const entries: Entry[] = [];
    for (const bank of this.network.banks)
      for (const entry of this.of(bank).entriesAbout(reference)) entries.push(entry);
    return entries;
  }

  statusOf(transfer: Transfer): StatusAndReason {
    const rows = this.clearing.read({ steps: [transfer.id] });
    return this.program.statusOf(new Books({ network: this.network, id: this.network.clearing }, rows), transfer);
  }

  /** Whether `peer` has processed a message that the outbox of `node` does not hold. */
  hasLostCommits(node: NodeId, peer: NodeId): boolean {
    const { nq, token } = this.of(peer).link(node);
    return nq > 0 && this.of(node).outbox.get(peer)?.[nq - 1]?.token !== token;
  }

  haveDiverged(node: NodeId, peer: NodeId): boolean {
    return this.history === 'torn' && (this.hasLostCommits(node, peer) || this.hasLostCommits(peer, node));
  }

  /** Whether the queues between two nodes ought to be stopped: one of them, or the clearing bank, has lost commits. */
  mustHalt(node: NodeId, peer: NodeId): boolean {
    if (this.history !== 'torn') return false;
    return (
      this.haveDiverged(node, peer) || this.nodes.some((other) => this.hasLostCommits(this.network.clearing, other))
    );
  }

  /** Whether every message is processed, except in queues that ought to be stopped, and no withdrawal is waiting. */
  areDrained(): boolean {
    return this.nodes.every((node) => {
      const { links, asking } = this.of(node);
      return (
        asking.size === 0 &&
        links.every(({ peer, head }) => this.of(peer).link(node).nq >= head || this.mustHalt(node, peer))
      );
    });
  }
}
