import type { Genesis } from '../model/genesis.ts';
import { type Message, type QueuedMessage, queueStart } from '../model/messages.ts';
import { formatCents } from '../model/money.ts';
import type { AccountId, NodeId } from '../model/network.ts';
import {
  type Account,
  type Entry,
  type Link,
  type Listing,
  type NodeRecord,
  type Transfer,
  type TransferStep,
  type Withdrawal,
  withdrawalReference,
} from '../model/records.ts';
import type { Changes, OutboxQuery, OutboxSlice, ReadSet, Rows } from '../model/store.ts';

/** Thrown when a transaction breaks a constraint that the SQL schema has. The transaction then writes nothing. */
export class ConstraintViolation extends Error {
  readonly constraint: 'no-overdraft' | 'primary-key';

  constructor(constraint: ConstraintViolation['constraint'], message: string) {
    super(message);
    this.constraint = constraint;
  }
}

export interface MemoryOutboxRow extends QueuedMessage {
  readonly peer: NodeId;
}

const none: readonly never[] = [];

/** One node's database, in memory. Handlers get only the rows that they ask for; checks may read whole tables. */
export class MemoryStore {
  node: NodeRecord;
  links: readonly Link[];
  readonly accounts = new Map<AccountId, Account>();
  readonly listings = new Map<AccountId, Listing>();
  readonly transfers = new Map<string, Transfer>();
  readonly steps = new Map<string, TransferStep[]>();
  readonly withdrawals = new Map<string, Withdrawal>();
  readonly asking = new Set<string>();
  readonly entries: Entry[] = [];
  readonly outbox = new Map<NodeId, QueuedMessage[]>();
  /** The queue counters as they stood after each transaction that processed messages, for the audit. */
  readonly advances: Link[] = [];
  readonly #entriesByReference = new Map<string, Entry[]>();
  readonly #outboxByReference = new Map<string, MemoryOutboxRow[]>();

  constructor(genesis: Genesis) {
    this.node = genesis.node;
    this.links = genesis.links;
    for (const account of genesis.accounts) this.accounts.set(account.id, account);
    for (const listing of genesis.listings) this.listings.set(listing.id, listing);
  }

  read(readSet: ReadSet): Rows {
    const references = readSet.asking ? [...(readSet.withdrawals ?? none), ...this.asking] : readSet.withdrawals;
    return {
      node: this.node,
      links: this.links,
      accounts: select(this.accounts, readSet.accounts),
      listings: select(this.listings, readSet.listings),
      transfers: select(this.transfers, readSet.transfers),
      steps: readSet.steps ? select(this.steps, readSet.steps).flat() : none,
      withdrawals: select(this.withdrawals, references),
      outbox: readSet.outbox ? this.#slice(readSet.outbox) : null,
    };
  }

  transact(readSet: ReadSet, decide: (rows: Rows) => Changes): void {
    this.commit(decide(this.read(readSet)));
  }

  commit(changes: Changes): void {
    this.#checkConstraints(changes);
    this.node = changes.node ?? this.node;
    if (changes.links.length > 0) {
      this.links = this.links.map((link) => changes.links.find(({ peer }) => peer === link.peer) ?? link);
    }
    for (const link of changes.advanced) this.advances.push(link);
    for (const account of changes.accounts) this.accounts.set(account.id, account);
    for (const listing of changes.listings) this.listings.set(listing.id, listing);
    for (const transfer of changes.transfers) this.transfers.set(transfer.id, transfer);
    for (const step of changes.steps) append(this.steps, step.transfer, step);
    for (const withdrawal of changes.withdrawals) {
      const reference = withdrawalReference(withdrawal);
      this.withdrawals.set(reference, withdrawal);
      if (withdrawal.status === 'asking') this.asking.add(reference);
      else this.asking.delete(reference);
    }
    for (const entry of changes.entries) {
      this.entries.push(entry);
      append(this.#entriesByReference, entry.reference, entry);
    }
    for (const [peer, messages] of changes.enqueued) {
      for (const queued of messages) {
        const { seq, token, message } = queued;
        const reference = referenceOf(message);
        append(this.outbox, peer, queued);
        if (reference !== null) append(this.#outboxByReference, reference, { peer, seq, token, message });
      }
    }
  }

  /** Makes a backup. Rows are never changed in place, so the copy can share them with the original. */
  copy(): MemoryStore {
    const { node, links, accounts, listings } = this;
    const copy = new MemoryStore({ node, links, accounts: [...accounts.values()], listings: [...listings.values()] });
    for (const [id, transfer] of this.transfers) copy.transfers.set(id, transfer);
    for (const [reference, withdrawal] of this.withdrawals) copy.withdrawals.set(reference, withdrawal);
    for (const reference of this.asking) copy.asking.add(reference);
    for (const entry of this.entries) copy.entries.push(entry);
    for (const link of this.advances) copy.advances.push(link);
    copyIndex(this.steps, copy.steps);
    copyIndex(this.outbox, copy.outbox);
    copyIndex(this.#entriesByReference, copy.#entriesByReference);
    copyIndex(this.#outboxByReference, copy.#outboxByReference);
    return copy;
  }

  link(peer: NodeId): Link {
    for (const link of this.links) if (link.peer === peer) return link;
    throw new Error(`There is no link to ${peer}`);
  }

  /** The messages of the queue to `peer` with numbers above `after`, up to `through`. */
  messages(peer: NodeId, after: number, through: number): readonly QueuedMessage[] {
    return after < through ? (this.outbox.get(peer)?.slice(after, through) ?? none) : none;
  }

  entriesAbout(reference: string): readonly Entry[] {
    return this.#entriesByReference.get(reference) ?? none;
  }

  messagesAbout(reference: string): readonly MemoryOutboxRow[] {
    return this.#outboxByReference.get(reference) ?? none;
  }

  #slice({ peer, after, limit }: OutboxQuery): OutboxSlice {
    const at = after === 0 ? queueStart : this.outbox.get(peer)?.[after - 1];
    return { after: at ? { seq: at.seq, token: at.token } : null, messages: this.messages(peer, after, after + limit) };
  }

  #checkConstraints({ accounts, transfers, steps, entries, enqueued }: Changes): void {
    for (const { id, balance, overdraft } of accounts) {
      if (overdraft || balance >= 0n) continue;
      throw new ConstraintViolation('no-overdraft', `${id} has no overdraft, but would hold ${formatCents(balance)}`);
    }
    requireNew(
      transfers,
      ({ id }) => `transfer ${id}`,
      ({ id }) => this.transfers.has(id),
    );
    requireNew(
      steps,
      ({ transfer, kind }) => `the step "${kind}" of ${transfer}`,
      ({ transfer, kind }) => this.steps.get(transfer)?.some((step) => step.kind === kind) ?? false,
    );
    const position = entries[0]?.position ?? Number.POSITIVE_INFINITY;
    if (position <= this.entries.length) throw storedTwice(`entry ${position}`);
    for (const [peer, messages] of enqueued) {
      const seq = messages[0]?.seq ?? Number.POSITIVE_INFINITY;
      if (seq <= (this.outbox.get(peer)?.length ?? 0)) throw storedTwice(`message ${seq} for ${peer}`);
    }
  }
}

/** The transfer or withdrawal that a message is about, as entries name it. */
function referenceOf(message: Message): string | null {
  if ('atm' in message) return withdrawalReference(message);
  return 'id' in message ? message.id : null;
}

function select<Row>(table: ReadonlyMap<string, Row>, keys: readonly string[] | undefined): readonly Row[] {
  if (keys === undefined || keys.length === 0) return none;
  const rows: Row[] = [];
  for (const key of keys.length === 1 ? keys : new Set(keys)) {
    const row = table.get(key);
    if (row !== undefined) rows.push(row);
  }
  return rows;
}

function append<Row>(index: Map<string, Row[]>, key: string, row: Row): void {
  const rows = index.get(key);
  if (rows) rows.push(row);
  else index.set(key, [row]);
}

function copyIndex<Row>(from: ReadonlyMap<string, Row[]>, to: Map<string, Row[]>): void {
  for (const [key, rows] of from) to.set(key, [...rows]);
}

function requireNew<Row>(rows: readonly Row[], nameOf: (row: Row) => string, isStored: (row: Row) => boolean): void {
  const names = rows.length > 1 ? new Set<string>() : null;
  for (const row of rows) {
    if (isStored(row) || names?.has(nameOf(row))) throw storedTwice(nameOf(row));
    names?.add(nameOf(row));
  }
}

function storedTwice(name: string): ConstraintViolation {
  return new ConstraintViolation('primary-key', `${name} would be stored twice`);
}
