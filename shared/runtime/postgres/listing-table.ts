import type { AccountId } from '../../model/network.ts';
import type { Listing } from '../../model/records.ts';
import { hashText } from '../../model/text-hash.ts';

const bucketCount = 2 ** 16;

/**
 * Listings by id, as lines in a few long strings. A million take 30 MB this way, and ten times that in a `Map`.
 */
export class ListingTable {
  readonly #buckets = new Array<string>(bucketCount).fill('');
  #room: number;

  /** The default holds about 2,500,000 listings with short ids. */
  constructor(maxCharacters = 64_000_000) {
    this.#room = maxCharacters;
  }

  get full(): boolean {
    return this.#room <= 0;
  }

  find(id: AccountId): Listing | undefined {
    const bucket = this.#buckets[bucketOf(id)] as string;
    const start = bucket.indexOf(keyOf(id));
    if (start < 0) return undefined;
    afterKey.lastIndex = start + id.length + 2;
    const fields = afterKey.exec(bucket) as unknown as [string, string, string, string];
    const flags = Number(fields[2]);
    const [overdraft, closed, internal] = [(flags & 1) > 0, (flags & 2) > 0, (flags & 4) > 0];
    return { id, bank: fields[1], overdraft, closed, internal, opening: BigInt(fields[3]), paidOffline: 0n };
  }

  /** Drops what was kept under its id. Keeps the listing if there is room, unless an ATM is owed cash on it. */
  put(listing: Listing): void {
    const index = bucketOf(listing.id);
    const before = this.#buckets[index] as string;
    const start = before.indexOf(keyOf(listing.id));
    const others = start < 0 ? [before] : [before.slice(0, start), before.slice(before.indexOf('\n', start) + 1)];
    // `join` makes one flat string, where `+` would keep the pieces.
    const after = [...others, this.full || listing.paidOffline !== 0n ? '' : lineOf(listing)].join('');
    this.#buckets[index] = after;
    this.#room -= after.length - before.length;
  }
}

const afterKey = /(\S+) (\d) (\S+)/y;

function keyOf(id: AccountId): string {
  return `<${id}>`;
}

function lineOf({ id, bank, overdraft, closed, internal, opening }: Listing): string {
  return `${keyOf(id)}${bank} ${Number(overdraft) + 2 * Number(closed) + 4 * Number(internal)} ${opening}\n`;
}

function bucketOf(id: AccountId): number {
  const hash = hashText(id);
  return (hash ^ (hash >>> 16)) & (bucketCount - 1);
}
