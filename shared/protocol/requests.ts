import type { Books } from '../model/books.ts';
import { NotCompared } from '../model/errors.ts';
import { describeHalt, type Halt } from '../model/halts.ts';
import { type AccountId, type NodeId, queueName } from '../model/network.ts';
import type { Listing } from '../model/records.ts';
import type { Outcome, Rejection } from '../model/requests.ts';
import { isCompared } from './restore/histories.ts';

// The checks that every kind of request goes through: that its accounts exist, whether its key has been used before,
// and whether the queues that it needs are running.

/** Looks up a customer's account in the directory. Returns a rejection if the id is unknown or is not a customer's. */
export function findCustomer(books: Books, id: AccountId): Listing | Rejection {
  const listing = books.findListing(id);
  if (!listing) return { rejected: 'unknown-account', detail: `There is no account ${id}.`, unknown: id };
  if (listing.internal) {
    return { rejected: 'internal-account', detail: `${id} is a holding or other internal account, not a customer's.` };
  }
  return listing;
}

/** Answers a request whose idempotency key is known: with the first result, or a rejection if the request differs. */
export function replay<Record extends { id: string }>(earlier: Record, sameMeaning: boolean): Outcome<Record> {
  if (sameMeaning) return { record: earlier, replayed: true };
  return { rejected: 'key-reused', detail: `The key ${earlier.id} was already used for a different request.` };
}

/** Returns a rejection if the queues that lead to this bank are halted (stopped because a database lost commits). */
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
 * Returns a rejection if the queues to this bank are halted. Throws while the node is still asking its peers whether
 * its own database has lost commits, so that the whole transaction is tried again later.
 */
export function whyNoNewWork(books: Books, bank: NodeId): Rejection | undefined {
  const halted = haltOnTheWay(books, bank);
  if (halted || isCompared(books)) return halted;
  throw new NotCompared(books.self);
}
