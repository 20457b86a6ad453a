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
    const found = needs.listings.map((id) => table.find(id));
    // Transfers name their parties as listings and as accounts, in one order. Most of those accounts are not here.
    const elsewhere = (id: AccountId, index: number): boolean =>
      found[index]?.id === id && found[index].bank !== this.#self;
    const rest = {
      ...needs,
      listings: needs.listings.filter((_id, index) => !found[index]),
      accounts: needs.accounts?.filter((id, index) => !elsewhere(id, index)) ?? [],
    };
    return { writer, listings: found.filter((listing) => listing !== undefined), rest };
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
