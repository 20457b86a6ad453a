import type { Books } from '../../model/books.ts';
import { type AccountId, type NodeId, queueName } from '../../model/network.ts';
import type { Listing } from '../../model/records.ts';
import type { Outcome, Rejection } from '../../model/requests.ts';

// What every kind of request is asked, in this order: whose is it, has it come before, and can it get through?

/** The listing of an account that a request may name, or why it may not. */
export function findCustomer(books: Books, id: AccountId): Listing | Rejection {
  const listing = books.findListing(id);
  if (!listing) return { rejected: 'unknown-account', detail: `There is no account ${id}.`, unknown: id };
  if (listing.internal) {
    return { rejected: 'internal-account', detail: `${id} is a holding or other internal account, not a customer's.` };
  }
  return listing;
}

/** A key that was used before gets its first answer again, but only for the same request. */
export function replay<Record extends { id: string }>(earlier: Record, sameMeaning: boolean): Outcome<Record> {
  if (sameMeaning) return { record: earlier, replayed: true };
  return { rejected: 'key-reused', detail: `The key ${earlier.id} was already used for a different request.` };
}

/** Nothing new is promised over a halted link. Returns the rejection, if work for this bank would need one. */
export function haltOnTheWay(books: Books, bank: NodeId): Rejection | undefined {
  const { self, network, node } = books;
  if (bank === self) return undefined;
  const { clearing } = network;
  const halted = (end: NodeId, why: string): Rejection => ({
    rejected: 'link-halted',
    detail: `This needs ${queueName(network, clearing, end)}, which is halted. ${why}`,
  });
  const { haltReason } = books.link(self === clearing ? bank : clearing);
  if (haltReason !== null) return halted(self === clearing ? bank : self, haltReason);
  if (node.haltedBanks.includes(bank)) return halted(bank, `The databases of ${clearing} and ${bank} disagree.`);
  return undefined;
}
