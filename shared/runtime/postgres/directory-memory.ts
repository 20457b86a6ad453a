import type { AccountId, NodeId } from '../../model/network.ts';
import type { Listing } from '../../model/records.ts';
import type { Needs } from '../../model/store.ts';
import { ListingTable } from './listing-table.ts';

export interface Recalled {
  /** The listings are true only if this transaction is still the last to have written to the directory. */
  readonly writer: string | undefined;
  readonly listings: readonly Listing[];
  /** What is left to load. */
  readonly rest: Needs;
}

/**
 * Listings as one transaction left the directory, which spares the database two look-ups for each transfer.
 * Whatever it does not hold comes from the database, and it starts afresh once somebody else has written there.
 */
export class DirectoryMemory {
  readonly #self: NodeId;
  #writer: string | undefined;
  #table: ListingTable | undefined;

  constructor(self: NodeId) {
    this.#self = self;
  }

  get full(): boolean {
    return this.#table?.full ?? false;
  }

  recall(needs: Needs): Recalled {
    const [writer, table] = [this.#writer, this.#table];
    if (!table || !needs.listings?.length) return { writer, listings: [], rest: needs };
    const listings: Listing[] = [];
    const unknown: AccountId[] = [];
    const elsewhere = new Set<AccountId>();
    for (const id of needs.listings) {
      const listing = table.find(id);
      if (listing) listings.push(listing);
      else unknown.push(id);
      if (listing && listing.bank !== this.#self) elsewhere.add(id);
    }
    const accounts = needs.accounts?.filter((id) => !elsewhere.has(id)) ?? [];
    return { writer, listings, rest: { ...needs, listings: unknown, accounts } };
  }

  /** For listings that were read with no lock, and so may be older than those here. */
  noteRead(writer: string, listings: readonly Listing[]): void {
    if (writer === (this.#writer ?? writer)) this.noteLoad(writer, listings);
  }

  /** For listings that were loaded under the node's lock. */
  noteLoad(writer: string, listings: readonly Listing[]): void {
    if (writer !== this.#writer) this.#table = undefined;
    this.#keep(writer, listings);
  }

  /** `transaction` has changed these listings, and was the next to write after `earlierWriter`. */
  noteCommit(earlierWriter: string, transaction: string, listings: readonly Listing[]): void {
    if (listings.length > 0 && earlierWriter === this.#writer) this.#keep(transaction, listings);
  }

  #keep(writer: string, listings: readonly Listing[]): void {
    this.#writer = writer;
    for (const listing of listings) {
      this.#table ??= new ListingTable();
      this.#table.put(listing);
    }
  }
}
