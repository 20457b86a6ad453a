import { centsOf } from '../../../shared/client/amounts.ts';
import type { Client } from '../../../shared/client/client.ts';
import type { Cents } from '../../../shared/model/money.ts';
import type { AccountId, NetworkDefinition, NodeId } from '../../../shared/model/network.ts';

const customersPerBank = 12;

export interface Customer {
  readonly id: AccountId;
  readonly bank: NodeId;
  readonly overdraft: boolean;
  readonly opening: Cents;
  balance: Cents;
}

/** A few open accounts of each bank, in the order of the banks, as they stand now. */
export async function findCustomers(client: Client, { banks }: NetworkDefinition): Promise<Customer[]> {
  const pages = await Promise.all(banks.map((bank) => client.accounts({ bank, limit: customersPerBank })));
  return pages
    .flatMap((page) => page.accounts)
    .flatMap(({ id, bank, overdraft, closed, opening, balance }) =>
      closed || balance === null ? [] : [{ id, bank, overdraft, opening: centsOf(opening), balance: centsOf(balance) }],
    );
}
