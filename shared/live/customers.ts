import { centsOf } from '../client/amounts.ts';
import type { Cents } from '../model/money.ts';
import type { AccountId, NetworkDefinition, NodeId } from '../model/network.ts';
import type { LiveClient } from './live-network.ts';

const customersPerBank = 12;
/** Accounts that were opened later may come first in the list. */
const listedPerBank = 100;

export interface Customer {
  readonly id: AccountId;
  readonly bank: NodeId;
  readonly overdraft: boolean;
  readonly opening: Cents;
  balance: Cents;
}

/** The first open accounts of each bank, in the order of the banks, as they stand now. */
export async function findCustomers(client: LiveClient, { banks }: NetworkDefinition): Promise<Customer[]> {
  const pages = await Promise.all(banks.map((bank) => client.accounts({ bank, limit: listedPerBank })));
  return pages
    .flatMap((page) => page.accounts)
    .flatMap(({ id, bank, overdraft, closed, opening, balance }) =>
      closed || balance === null ? [] : [{ id, bank, overdraft, opening: centsOf(opening), balance: centsOf(balance) }],
    );
}

/**
 * Who takes part in the demo's traffic: a few of the accounts in the network's file, which the page shows first.
 * Those that a user has opened are left alone, unless there is nobody else.
 */
export function regularsAmong(customers: readonly Customer[], { banks, accounts }: NetworkDefinition): Customer[] {
  const listed = new Set(customers.map(({ id }) => id));
  const inFile = new Set(accounts.filter(({ id }) => listed.has(id)).map(({ id }) => id));
  const regulars = inFile.size >= 2 ? customers.filter(({ id }) => inFile.has(id)) : customers;
  return banks.flatMap((bank) => regulars.filter((customer) => customer.bank === bank).slice(0, customersPerBank));
}
