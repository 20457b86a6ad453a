import type { TransferView } from '../api/transfers.ts';
import { formatCents } from '../model/money.ts';
import type { Entry } from '../model/records.ts';

export type Posting = Pick<Entry, 'account' | 'amount'>;

/**
 * A user's own handler may report a message as processed and yet post nothing. So a transfer is shown as settled
 * (finished) only if its entries include the debit and the credit. An extra entry is left for the audit to report.
 */
export function confirmStatus<View extends TransferView>(view: View, entries: readonly Posting[]): View {
  const has = (account: string, sign: bigint): boolean =>
    entries.some((entry) => entry.account === account && formatCents(sign * entry.amount) === view.amount);
  return view.status !== 'settled' || (has(view.from, -1n) && has(view.to, 1n)) ? view : { ...view, status: 'pending' };
}
