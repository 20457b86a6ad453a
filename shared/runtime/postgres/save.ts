import type { Account } from '../../model/records.ts';
import type { Changes } from '../../model/store.ts';
import { combiner, type Part } from './combiner.ts';
import type { Query } from './database.ts';
import { packEntries } from './postings.ts';
import * as writers from './row-writers.ts';

const combine = combiner(
  'save',
  (texts) => `WITH ${texts.map((text, index) => `"${index}" AS (${text})`).join()} SELECT`,
);

/** One statement, with a part for each table that changed. `loaded` are accounts that are known to exist. */
export async function save(query: Query, changes: Partial<Changes>, loaded: readonly Account[] = []): Promise<void> {
  const parts: Part[] = [];
  const write = <Row>(name: string, writer: writers.Writer<Row>, rows: readonly Row[] = []): void => {
    if (rows.length > 0) parts.push({ name, text: writer.text, values: writer.values(rows) });
  };
  const { existing, opened } = sortAccounts(changes.accounts ?? [], loaded);
  write('node', writers.node, changes.node ? [changes.node] : []);
  write('links', writers.links, changes.links);
  write('processed', writers.processed, changes.advanced);
  write('accounts', writers.accounts, opened);
  write('balances', writers.balances, existing);
  write('postings', writers.postings, packEntries(changes.entries ?? [], existing));
  write('listings', writers.listings, changes.listings);
  write('withdrawals', writers.withdrawals, changes.withdrawals);
  write('transfers', writers.transfers, changes.transfers);
  write('steps', writers.steps, changes.steps);
  write('outbox', writers.outbox, [...(changes.enqueued ?? [])]);
  if (parts.length > 0) await query(...combine(parts));
}

/** Keeps the order of loading, which is that of the index. Writing in that order is a fifth quicker. */
function sortAccounts(
  changed: readonly Account[],
  loaded: readonly Account[],
): { existing: Account[]; opened: Account[] } {
  const unmatched = new Map<string, Account>();
  for (const account of changed) unmatched.set(account.id, account);
  const existing: Account[] = [];
  for (const { id } of loaded) {
    const account = unmatched.get(id);
    if (account) existing.push(account);
  }
  if (existing.length === changed.length) return { existing, opened: [] };
  for (const { id } of existing) unmatched.delete(id);
  return { existing, opened: [...unmatched.values()] };
}
