import { read, transact } from '../../../shared/model/effects.ts';
import { withdrawalReference } from '../../../shared/model/records.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { timeOutWithdrawal } from '../../../shared/protocol/rules/atm.ts';
import { needsOfWithdrawals } from '../../../shared/protocol/rules/needs.ts';

/** Compares each withdrawal with the offline limit, and not their total. */
export default {
  *timeOut(node, id) {
    const key = { atm: node.id, id };
    const seen = (yield* read({ withdrawals: [withdrawalReference(key)] })).findWithdrawal(key);
    if (!seen) return;
    yield* transact('time-out', needsOfWithdrawals(node, [seen]), (books) => {
      const setAside = books.listing(seen.account).paidOffline;
      books.saveListing({ ...books.listing(seen.account), paidOffline: 0n });
      timeOutWithdrawal(books, books.findWithdrawal(key) ?? seen);
      const listing = books.listing(seen.account);
      books.saveListing({ ...listing, paidOffline: listing.paidOffline + setAside });
    });
  },
} satisfies Partial<Handlers>;
