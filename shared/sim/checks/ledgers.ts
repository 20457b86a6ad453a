import { Books } from '../../model/books.ts';
import type { Property, Violation } from '../../model/guarantees.ts';
import { findAtm, type NetworkDefinition, type NodeId, nodesOf } from '../../model/network.ts';
import type { Entry, StatusAndReason, Transfer } from '../../model/records.ts';
import type { MemoryStore } from '../memory-store.ts';

/** What the checks need to know of the code under test. */
export interface Judging {
  /** The status that the API would report. Gets books that hold the transfer's steps. */
  statusOf(books: Books, transfer: Transfer): StatusAndReason;
  /** Judge only how runs end, and handlers that fail: not each commit and reply on the way. */
  readonly onlyAtRest?: boolean;
}

/**
 * Every database at one instant, which no node can see. Checks keep no state of their own and look only
 * at what a commit touched. So they cost the same in a long run, and hold on any branch of the explorer.
 */
export class Ledgers {
  readonly network: NetworkDefinition;
  readonly nodes: readonly NodeId[];
  readonly of: (node: NodeId) => MemoryStore;
  readonly report: (violation: Violation) => void;
  readonly program: Judging;
  /**
   * `torn` means that some databases have been restored and others have not. The guarantees for each instant no longer
   * apply then.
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

  /** "Bank A" or "ATM1". */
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

  /** Whether a link is rightly at a stop: its ends contradict each other, or the clearing bank has lost commits. */
  mustHalt(node: NodeId, peer: NodeId): boolean {
    if (this.history !== 'torn') return false;
    return (
      this.haveDiverged(node, peer) || this.nodes.some((other) => this.hasLostCommits(this.network.clearing, other))
    );
  }

  /** Every queue that can be is processed to its head, and no withdrawal waits for its bank. */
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
