import { type Halt, haltOf, ownLoss } from './halts.ts';
import type { Message, Position, QueuedMessage, WithdrawalDetails } from './messages.ts';
import type { Cents } from './money.ts';
import type { AccountId, Network, NodeId } from './network.ts';
import type { Node } from './node.ts';
import {
  type Account,
  type Entry,
  type EntryKind,
  type Link,
  type Listing,
  type NodeRecord,
  type Transfer,
  type TransferStep,
  type Withdrawal,
  withdrawalReference,
} from './records.ts';
import type { Changes, OutboxSlice, Rows } from './store.ts';
import { WorkingSet } from './working-set.ts';

/**
 * The "books" are one transaction's in-memory copy of the rows that it loaded from a node's database. (A node is a bank
 * or an ATM.) The protocol's rules read and change this copy. The store then saves all of `changes()`, or none.
 */
export class Books {
  readonly network: Network;
  readonly self: NodeId;
  readonly #token: string;
  readonly #senders: Node['senders'] | undefined;
  readonly #rows: Rows;
  readonly #node: { -readonly [Field in keyof NodeRecord]: NodeRecord[Field] };
  readonly #links: WorkingSet<Link>;
  readonly #accounts: WorkingSet<Account>;
  readonly #listings: WorkingSet<Listing>;
  readonly #withdrawals: WorkingSet<Withdrawal>;
  readonly #transfersById = new Map<string, Transfer>();
  readonly #transfers: Transfer[] = [];
  readonly #stepsByTransfer = new Map<string, readonly TransferStep[]>();
  readonly #steps: TransferStep[] = [];
  readonly #entries: Entry[] = [];
  readonly #enqueued = new Map<NodeId, QueuedMessage[]>();
  #nodeChanged = false;
  #mayBeHalted: boolean;

  /** `token` is a random string that is stored with every message that this transaction enqueues. See `Position`. */
  constructor({ network, id, senders }: Pick<Node, 'network' | 'id'> & Partial<Node>, rows: Rows, token = '') {
    this.network = network;
    this.self = id;
    this.#token = token;
    this.#senders = senders;
    this.#rows = rows;
    this.#node = { ...rows.node };
    this.#mayBeHalted = rows.links.some(({ haltReason }) => haltReason !== null);
    this.#links = new WorkingSet('The link to', rows.links, (link) => link.peer);
    this.#accounts = new WorkingSet('Account', rows.accounts, (account) => account.id);
    this.#listings = new WorkingSet('The listing of', rows.listings, (listing) => listing.id);
    this.#withdrawals = new WorkingSet('Withdrawal', rows.withdrawals, withdrawalReference);
    for (const transfer of rows.transfers) this.#transfersById.set(transfer.id, transfer);
    for (const step of rows.steps) this.#addStep(step);
  }

  get node(): NodeRecord {
    return this.#node;
  }

  updateNode(
    fields: Partial<Pick<NodeRecord, 'identity' | 'comparedIncarnation' | 'silentBanks' | 'haltedBanks'>>,
  ): void {
    Object.assign(this.#node, fields);
    this.#nodeChanged = true;
  }

  // Queues. A peer is a node that this one exchanges messages with, and a link is the row that tracks their two queues.
  // NQ is the number of the peer's messages that this node has processed.

  link(peer: NodeId): Link {
    return this.#links.get(peer);
  }

  nq(peer: NodeId): number {
    return this.link(peer).nq;
  }

  advanceNq(peer: NodeId, { seq, token }: Position): void {
    const link = this.#links.edit(peer);
    link.nq = seq;
    link.token = token;
  }

  countSkip(peer: NodeId): void {
    this.#links.edit(peer).skipped += 1;
  }

  recordReceipt(peer: NodeId, through: number): void {
    this.#links.edit(peer).receipt = through;
  }

  /** Why the queues to and from a peer are halted (stopped, as a database lost commits), or undefined if they run. */
  haltOf(peer: NodeId): Halt | undefined {
    // This method is called for every transfer, and halts are rare, so a flag saves searching the links.
    return this.#mayBeHalted ? haltOf(this.self, this.#links.all(), peer) : undefined;
  }

  /** The halt, if any, which says that this node's own database lost commits. The link to `except` is ignored. */
  ownLoss(except?: NodeId): Halt | undefined {
    const links = this.#links.all().filter(({ peer }) => peer !== except);
    return ownLoss(this.self, links);
  }

  halt(peer: NodeId, { reason, lostBy }: Halt): void {
    Object.assign(this.#links.edit(peer), { haltReason: reason, lostBy });
    this.#mayBeHalted = true;
    this.awaitVerdict(peer);
  }

  awaitVerdict(peer: NodeId): void {
    this.#links.edit(peer).haltToken = this.#token;
  }

  resume(peer: NodeId): void {
    Object.assign(this.#links.edit(peer), { haltReason: null, lostBy: null, haltToken: null });
  }

  /** The id of the current run of the peer's database, as last heard. It is kept in memory, not in a table. */
  peerIncarnation(peer: NodeId): string | null {
    return this.#senders?.get(peer)?.peerIncarnation ?? null;
  }

  /** Appends a message to the outbox (the table of messages to send), and returns its number in the peer's queue. */
  enqueue(peer: NodeId, message: Message): number {
    const seq = ++this.#links.edit(peer).head;
    const queued = { seq, token: this.#token, message };
    const earlier = this.#enqueued.get(peer);
    if (earlier) earlier.push(queued);
    else this.#enqueued.set(peer, [queued]);
    return seq;
  }

  get outbox(): OutboxSlice {
    if (!this.#rows.outbox) throw new Error('The outbox was not loaded');
    return this.#rows.outbox;
  }

  // Accounts

  account(id: AccountId): Account {
    return this.#accounts.get(id);
  }

  findAccount(id: AccountId): Account | undefined {
    return this.#accounts.find(id);
  }

  saveAccount(account: Account): void {
    this.#accounts.put(account.id, account);
  }

  /** Changes a balance by a signed amount, and writes the entry that explains it. */
  post(id: AccountId, amount: Cents, kind: EntryKind, reference: string): void {
    const account = this.#accounts.edit(id);
    account.balance += amount;
    const position = ++this.#node.entryCount;
    this.#entries.push({ position, account: account.id, kind, reference, amount, balance: account.balance });
  }

  listing(id: AccountId): Listing {
    return this.#listings.get(id);
  }

  findListing(id: AccountId): Listing | undefined {
    return this.#listings.find(id);
  }

  saveListing(listing: Listing): void {
    this.#listings.put(listing.id, listing);
  }

  // Transfers

  findTransfer(id: string): Transfer | undefined {
    return this.#transfersById.get(id);
  }

  recordTransfer(fields: Omit<Transfer, 'position'>): Transfer {
    const transfer = Object.assign(fields, { position: ++this.#node.transferCount });
    this.#transfersById.set(transfer.id, transfer);
    this.#transfers.push(transfer);
    return transfer;
  }

  stepsOf(transfer: string): readonly TransferStep[] {
    return this.#stepsByTransfer.get(transfer) ?? [];
  }

  recordStep(step: TransferStep): void {
    this.#addStep(step);
    this.#steps.push(step);
  }

  #addStep(step: TransferStep): void {
    this.#stepsByTransfer.set(step.transfer, [...this.stepsOf(step.transfer), step]);
  }

  // Withdrawals

  findWithdrawal(details: Pick<WithdrawalDetails, 'atm' | 'id'>): Withdrawal | undefined {
    return this.#withdrawals.find(withdrawalReference(details));
  }

  /** The loaded withdrawals for which the ATM still waits for the bank's approval or refusal. */
  asking(): Withdrawal[] {
    return this.#withdrawals.all().filter((withdrawal) => withdrawal.status === 'asking');
  }

  saveWithdrawal(withdrawal: Withdrawal): Withdrawal {
    return this.#withdrawals.put(withdrawalReference(withdrawal), withdrawal);
  }

  changes(): Changes {
    const links = this.#links.changed();
    const nodeChanged = this.#nodeChanged || this.#entries.length > 0 || this.#transfers.length > 0;
    return {
      node: nodeChanged ? this.#node : null,
      links,
      accounts: this.#accounts.changed(),
      listings: this.#listings.changed(),
      withdrawals: this.#withdrawals.changed(),
      entries: this.#entries,
      transfers: this.#transfers,
      steps: this.#steps,
      enqueued: this.#enqueued,
      advanced: links.filter((link) => this.#rows.links.some(({ peer, nq }) => peer === link.peer && nq !== link.nq)),
    };
  }
}
