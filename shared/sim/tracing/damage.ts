import type { Cents } from '../../model/money.ts';
import type { AccountId } from '../../model/network.ts';
import type { Ledgers } from '../checks/ledgers.ts';
import { describeExcess, isPayeeClosed, legsOf } from '../checks/transfers.ts';
import { penaltyDue } from '../checks/withdrawals.ts';

export function describeDamage(ledgers: Ledgers): string[] {
  return wrongBalances(ledgers).map(({ id, excess }) => describeExcess(id, excess));
}

/** Lists the customers whose balance differs from what the accepted transfers and the cash paid should have left. */
export function wrongBalances(ledgers: Ledgers): { id: AccountId; balance: Cents; excess: Cents }[] {
  const due = new Map<AccountId, Cents>();
  const add = (account: AccountId, amount: Cents): void => void due.set(account, (due.get(account) ?? 0n) + amount);
  const { transfers, listings } = ledgers.clearing;
  for (const transfer of transfers.values()) {
    const { debit, credit } = legsOf(ledgers, transfer.id);
    const isUnfunded = transfer.route === 'holding' && debit.length === 0;
    const isUnpayable = isPayeeClosed(ledgers, transfer) && credit.length === 0;
    if (isUnfunded || isUnpayable || ledgers.statusOf(transfer).status === 'refused') continue;
    add(transfer.from, -transfer.amount);
    add(transfer.to, transfer.amount);
  }
  for (const { id } of ledgers.network.atms) {
    for (const withdrawal of ledgers.of(id).withdrawals.values()) {
      if (withdrawal.status === 'dispensed')
        add(withdrawal.account, -withdrawal.amount - penaltyDue(ledgers, withdrawal));
    }
  }
  return [...listings.values()].flatMap(({ id, bank, internal, opening }) => {
    const balance = ledgers.of(bank).accounts.get(id)?.balance ?? opening;
    const excess = balance - opening - (due.get(id) ?? 0n);
    return internal || excess === 0n ? [] : [{ id, balance, excess }];
  });
}
