import { approvedAccount, cashAccount, incomeAccount } from '../model/internal-accounts.ts';
import type { Payment, QueuedMessage } from '../model/messages.ts';
import { type AccountId, findAtm } from '../model/network.ts';
import type { Node } from '../model/node.ts';
import { withdrawalReference } from '../model/records.ts';
import type { ReadSet } from '../model/store.ts';

// The protocol's rules run no queries, so a transaction first lists every row that they might touch: its read set.
// Listing a row that this node does not have does no harm.

export function readSetOfTransfers({ network }: Node, requests: readonly Payment[]): ReadSet {
  const parties = new Set<AccountId>();
  for (const { from, to } of requests) parties.add(from).add(to);
  return {
    transfers: requests.map((request) => request.id),
    listings: [...parties],
    accounts: [...parties, network.holding.requested, network.holding.confirmed],
  };
}

export function readSetOfMessages({ id, network }: Node, messages: readonly QueuedMessage[]): ReadSet {
  const { requested, confirmed } = network.holding;
  const atAtm = findAtm(network, id) !== undefined;
  const accounts = new Set<AccountId>();
  const listings = new Set<AccountId>();
  const withdrawals: string[] = [];
  for (const { message } of messages) {
    switch (message.kind) {
      case 'debit':
      case 'debit-if-funded':
      case 'refund':
        accounts.add(message.from);
        break;
      case 'credit':
        accounts.add(message.to);
        break;
      case 'confirmed':
      case 'refused':
        accounts.add(requested).add(confirmed);
        break;
      case 'release':
      case 'bounced':
        // The payer or the payee may have their account at the clearing bank, which then posts to it directly.
        accounts.add(confirmed).add(message.from).add(message.to);
        listings.add(message.from).add(message.to);
        break;
      case 'open':
      case 'close':
        accounts.add(message.account);
        break;
      case 'list':
        listings.add(message.account);
        break;
      case 'receipt':
        break;
      default:
        withdrawals.push(withdrawalReference(message));
        if (atAtm) listings.add(message.account);
        accounts.add(message.account).add(cashAccount(id)).add(approvedAccount(id)).add(incomeAccount(id));
    }
  }
  return { accounts: [...accounts], listings: [...listings], withdrawals };
}

/** The rows that an ATM needs to decide these withdrawals. */
export function readSetOfWithdrawals(
  { id: atm }: Node,
  requests: readonly { id: string; account: AccountId }[],
): ReadSet {
  return {
    withdrawals: requests.map(({ id }) => withdrawalReference({ atm, id })),
    listings: requests.map((request) => request.account),
    accounts: [cashAccount(atm)],
  };
}
