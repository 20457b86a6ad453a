import type { AccountListView } from '../../../shared/api/accounts.ts';
import { cashAccount, incomeAccount, internalAccounts } from '../../../shared/model/internal-accounts.ts';
import type { Payment } from '../../../shared/model/messages.ts';
import { type Cents, formatCents } from '../../../shared/model/money.ts';
import type { AccountId, AccountOpening, NetworkDefinition, NodeId } from '../../../shared/model/network.ts';
import type { Route } from '../../../shared/model/records.ts';

export type FinalStatus = 'settled' | 'refused' | 'returned';

/** The balances that the test's clients expect, kept apart from the banks' ledgers so that the two can be compared. */
export class ClientBooks {
  readonly transfers = { total: 0, settled: 0, refused: 0, returned: 0, local: 0, direct: 0, holding: 0 };
  readonly withdrawals = { total: 0, dispensed: 0, declined: 0, inPartitionMode: 0 };
  readonly #balances = new Map<AccountId, Cents>();
  readonly #penalty: Cents;

  constructor(definition: NetworkDefinition) {
    this.#penalty = definition.overdraftPenalty;
    for (const account of [...definition.accounts, ...internalAccounts(definition)]) this.open(account);
  }

  open({ id, balance }: AccountOpening): void {
    this.#balances.set(id, balance);
  }

  recordTransfer({ from, to, amount }: Payment, route: Route, status: FinalStatus): void {
    this.transfers.total += 1;
    this.transfers[route] += 1;
    this.transfers[status] += 1;
    if (status === 'settled') this.#move(from, to, amount);
  }

  recordWithdrawal(
    { atm, account, amount }: { atm: NodeId; account: AccountOpening; amount: Cents },
    { status, mode }: { status: 'dispensed' | 'declined'; mode: string },
  ): void {
    this.withdrawals.total += 1;
    this.withdrawals[status] += 1;
    if (mode === 'partition') this.withdrawals.inPartitionMode += 1;
    if (status === 'declined') return;
    this.#move(account.id, cashAccount(atm), amount);
    if (this.#balanceOf(account.id) < 0n) this.#move(account.id, incomeAccount(account.bank), this.#penalty);
  }

  /** One sentence for each account whose balance at its bank differs from the expected one. */
  differences(accounts: AccountListView['accounts']): string[] {
    const found = new Map(accounts.map(({ id, balance }) => [id, balance]));
    return [...this.#balances]
      .filter(([id, cents]) => found.get(id) !== formatCents(cents))
      .map(([id, cents]) => `The clients' books give ${id} ${formatCents(cents)}, and its bank ${found.get(id)}.`);
  }

  #move(from: AccountId, to: AccountId, amount: Cents): void {
    this.#balances.set(from, this.#balanceOf(from) - amount);
    this.#balances.set(to, this.#balanceOf(to) + amount);
  }

  #balanceOf(account: AccountId): Cents {
    return this.#balances.get(account) ?? 0n;
  }
}
