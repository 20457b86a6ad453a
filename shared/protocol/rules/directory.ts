import type { Books } from '../../model/books.ts';
import type { AccountId } from '../../model/network.ts';
import type { Listing } from '../../model/records.ts';
import type { Rejection } from '../../model/requests.ts';

/** The listing of an account that a request may name, or why it may not. */
export function findCustomer(books: Books, id: AccountId): Listing | Rejection {
  const listing = books.findListing(id);
  if (!listing) return { rejected: 'unknown-account', detail: `There is no account ${id}.`, unknown: id };
  if (listing.internal) {
    return { rejected: 'internal-account', detail: `${id} is a holding or other internal account, not a customer's.` };
  }
  return listing;
}
