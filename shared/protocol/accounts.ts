import type { Books } from '../model/books.ts';
import { type Handler, reply, transact } from '../model/effects.ts';
import { newAccount, newListing } from '../model/genesis.ts';
import type { CloseMessage, ListMessage, OpenMessage } from '../model/messages.ts';
import type { AccountId, AccountOpening } from '../model/network.ts';
import type { Node } from '../model/node.ts';
import type { Listing } from '../model/records.ts';
import type { AccountRequest, Outcome } from '../model/requests.ts';
import { enqueueFor, enqueueOrApply } from './outbox/enqueue.ts';
import { findCustomer, whyNoNewWork } from './requests.ts';

/** At the clearing bank: reserve the id for ever, and order the bank to open the account. */
export function orderOpening(books: Books, opening: AccountOpening): Outcome<Listing> {
  const { id, bank, balance, overdraft } = opening;
  if (!books.network.banks.includes(bank)) {
    return { rejected: 'unknown-bank', detail: `There is no bank ${bank}.`, unknown: bank };
  }
  const earlier = books.findListing(id);
  if (earlier) {
    const same = earlier.bank === bank && earlier.opening === balance && earlier.overdraft === overdraft;
    if (same && !earlier.internal && !earlier.closed) return { record: earlier, replayed: true };
    const why = earlier.closed ? 'belongs to a closed account' : 'is taken by an account with other details';
    return { rejected: 'account-exists', detail: `The id ${id} ${why}.` };
  }
  const halted = whyNoNewWork(books, bank);
  if (halted) return halted;
  enqueueOrApply(books, bank, { kind: 'open', account: id, amount: balance, overdraft }, openAccount);
  return publish(books, newListing(opening));
}

export function orderClosing(books: Books, id: AccountId): Outcome<Listing> {
  const listing = findCustomer(books, id);
  if ('rejected' in listing) return listing;
  if (listing.closed) return { record: listing, replayed: true };
  const halted = whyNoNewWork(books, listing.bank);
  if (halted) return halted;
  enqueueOrApply(books, listing.bank, { kind: 'close', account: id }, closeAccount);
  return publish(books, { ...listing, closed: true });
}

function publish(books: Books, listing: Listing): Outcome<Listing> {
  const { id: account, bank, overdraft, closed } = listing;
  books.saveListing(listing);
  for (const atm of books.network.atms) enqueueFor(books, atm.id, { kind: 'list', account, bank, overdraft, closed });
  return { record: listing, replayed: false };
}

export function openAccount(books: Books, { account: id, amount: balance, overdraft }: OpenMessage): void {
  // The account exists already if the network file listed it when this bank's database was created.
  if (!books.findAccount(id)) books.saveAccount(newAccount({ id, balance, overdraft }));
}

/** Marks the account as closed. Any money in it stays there. */
export function closeAccount(books: Books, { account }: CloseMessage): void {
  books.saveAccount({ ...books.account(account), closed: true });
}

/** At an ATM: records in its list of accounts that an account has been opened or closed. */
export function listAccount(books: Books, { account: id, bank, overdraft, closed }: ListMessage): void {
  const listing = books.findListing(id) ?? newListing({ id, bank, overdraft, balance: 0n });
  books.saveListing({ ...listing, closed });
}

/** Opens and closes accounts, at the clearing bank. */
export function* register(_node: Node, requests: readonly AccountRequest[]): Handler {
  const ids = requests.map((request) => (request.action === 'open' ? request.account.id : request.id));
  const outcomes = yield* transact('register', { listings: ids, accounts: ids }, (books) =>
    requests.map((request) =>
      request.action === 'open' ? orderOpening(books, request.account) : orderClosing(books, request.id),
    ),
  );
  yield* reply(outcomes);
}
