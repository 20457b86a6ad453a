import type { Books } from '../model/books.ts';
import { NotCompared } from '../model/errors.ts';
import { describeHalt, type Halt } from '../model/halts.ts';
import { type AccountId, type NodeId, queueName } from '../model/network.ts';
import type { Listing } from '../model/records.ts';
import type { Outcome, Rejection } from '../model/requests.ts';
import { isCompared } from './restore/histories.ts';

// The checks that every kind of request goes through: that its accounts exist, whether its key has been used before,
// and whether the queues that it needs are running.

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
  const { clearing } = network;
  const halt = books.haltOf(self === clearing ? bank : clearing);
  if (halt) return rejectionFor(books, self === clearing ? bank : self, halt);
  if (!node.haltedBanks.includes(bank)) return undefined;
  return rejectionFor(books, bank, { reason: `The database of ${bank} has lost commits.`, lostBy: bank });
}

function rejectionFor({ self, network }: Books, end: NodeId, halt: Halt): Rejection {
  const stopped =
    halt.lostBy === network.clearing
      ? `${self} takes no new work while its queues are halted.`
      : `This needs ${queueName(network, network.clearing, end)}, which is halted.`;
  return { rejected: 'link-halted', detail: `${stopped} ${describeHalt(network, halt)}` };
}

/**
 * The rejection of a new request for this bank, if a halt stands in its way. Throws while the node cannot tell yet,
 * so that the whole transaction is tried again when it can.
 */
export function whyNoNewWork(books: Books, bank: NodeId): Rejection | undefined {
  const halted = haltOnTheWay(books, bank);
  if (halted || isCompared(books)) return halted;
  throw new NotCompared(books.self);
}
