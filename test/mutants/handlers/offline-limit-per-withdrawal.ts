import type { Books } from '../../../shared/model/books.ts';
import type { Effect, Handler } from '../../../shared/model/effects.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';

/** Compares each withdrawal with the offline limit, and not their total. */
export default {
  *withdraw(node, requests) {
    for (const request of requests) yield* forgetful(productionHandlers.withdraw(node, [request]));
  },
  timeOut: (node, ...ids) => forgetful(productionHandlers.timeOut(node, ...ids)),
} satisfies Partial<Handlers>;

function* forgetful(handler: Handler): Handler {
  for (let next = handler.next(); !next.done; ) next = handler.next(yield withTotalHidden(next.value));
}

function withTotalHidden(effect: Effect): Effect {
  if (effect.type !== 'transact') return effect;
  const decide = (books: Books): unknown => {
    const listing = books.findListing(effect.readSet.listings?.[0] ?? '');
    if (!listing) return effect.decide(books);
    books.saveListing({ ...listing, paidOffline: 0n });
    const result = effect.decide(books);
    books.saveListing({ ...listing, paidOffline: listing.paidOffline + books.listing(listing.id).paidOffline });
    return result;
  };
  return { ...effect, decide };
}
