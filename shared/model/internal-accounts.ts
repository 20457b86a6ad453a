import type { AccountId, AccountOpening, Network, NodeId } from './network.ts';

// The ids below contain a colon. A customer's account id cannot, so the two kinds never collide.

/** Where a bank collects overdraft penalties. */
export const incomeAccount = (bank: NodeId): AccountId => `${bank}:income`;

/** Where a bank keeps an approved withdrawal until the ATM says whether it paid. */
export const approvedAccount = (bank: NodeId): AccountId => `${bank}:approved`;

/** The cash that an ATM has paid out. */
export const cashAccount = (atm: NodeId): AccountId => `${atm}:cash`;

/** The accounts that the protocol keeps for itself. No transfer may name one. */
export function internalAccounts(network: Network): AccountOpening[] {
  const empty = (id: AccountId, bank: NodeId): AccountOpening => ({ id, bank, balance: 0n, overdraft: false });
  return [
    empty(network.holding.requested, network.clearing),
    empty(network.holding.confirmed, network.clearing),
    ...network.banks.flatMap((bank) => [empty(incomeAccount(bank), bank), empty(approvedAccount(bank), bank)]),
    ...network.atms.map((atm) => empty(cashAccount(atm.id), atm.id)),
  ];
}
