import type { TransferView } from '../../shared/api/transfers.ts';
import { confirmStatus, type Posting } from '../../shared/history/confirm-status.ts';
import { readPostings } from '../../shared/postgres/transfers.ts';
import type { ConsoleContext } from './context.ts';

export type LedgerSource = Pick<ConsoleContext, 'control' | 'databases' | 'directory'>;

/** Marks as pending each settled transfer that lacks its debit or credit entry. Throws if a database is down. */
export async function confirmTransfers<View extends TransferView>(
  { databases, directory }: LedgerSource,
  views: readonly View[],
): Promise<View[]> {
  const settled = views.filter(({ status }) => status === 'settled');
  const banks = new Set<string>();
  for (const account of new Set(settled.flatMap(({ from, to }) => [from, to]))) {
    banks.add(await directory.bankOf(account));
  }
  const ids = settled.map(({ id }) => id);
  const postings = new Map<string, Posting[]>(ids.map((id) => [id, []]));
  for (const bank of banks) {
    const rows = await databases.read(bank, ({ query }) => readPostings(query, ids));
    for (const row of rows) postings.get(row.reference)?.push(row);
  }
  return views.map((view) => confirmStatus(view, postings.get(view.id) ?? []));
}
