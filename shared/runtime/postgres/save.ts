import type { AccountId } from '../../model/network.ts';
import type { Account, Entry } from '../../model/records.ts';
import type { Changes } from '../../model/store.ts';
import { combiner, type Part } from './combiner.ts';
import type { Query } from './database.ts';
import { chooseBookmarks, type Posting, packEntries } from './postings.ts';
import type { StoredAccount } from './row-readers.ts';
import * as writers from './row-writers.ts';

const combine = combiner(
  'save',
  (texts) => `WITH ${texts.map((text, index) => `"${index}" AS (${text})`).join()} SELECT`,
);

/** One statement, with a part for each table that changed. `loaded` are this transaction's accounts, and are used up. */
export async function save(
  query: Query,
  changes: Partial<Changes>,
  loaded: readonly StoredAccount[] = [],
): Promise<void> {
  const parts: Part[] = [];
  const write = <Row>(name: string, writer: writers.Writer<Row>, rows: readonly Row[] = []): void => {
    if (rows.length > 0) parts.push({ name, text: writer.text, values: writer.values(rows) });
  };
  const { accounts = [], entries = [] } = changes;
  const { existing, opened, postings } = chainEntries(entries, accounts, loaded);
  write('node', writers.node, changes.node ? [changes.node] : []);
  write('links', writers.links, changes.links);
  write('processed', writers.processed, changes.advanced);
  write('accounts', writers.accounts, opened);
  write('balances', writers.balances, existing);
  write('postings', writers.postings, postings);
  write('bookmarks', writers.bookmarks, chooseBookmarks(entries));
  write('listings', writers.listings, changes.listings);
  write('withdrawals', writers.withdrawals, changes.withdrawals);
  write('transfers', writers.transfers, changes.transfers);
  write('steps', writers.steps, changes.steps);
  write('outbox', writers.outbox, [...(changes.enqueued ?? [])]);
  if (parts.length > 0) await query(...combine(parts));
}

/** Adds each entry to its account's chain, and gives the rows of the accounts that changed. */
function chainEntries(
  entries: readonly Entry[],
  changed: readonly Account[],
  loaded: readonly StoredAccount[],
): { existing: StoredAccount[]; opened: StoredAccount[]; postings: Posting[] } {
  const rows = new Map<AccountId, StoredAccount>();
  for (const row of loaded) rows.set(row.account.id, row);
  const opened: StoredAccount[] = [];
  const asLoaded = loaded.map(({ account }) => account);
  for (const account of changed) {
    const row = rows.get(account.id);
    if (row) row.account = account;
    else opened.push({ account, address: '', lastEntry: 0 });
  }
  for (const row of opened) rows.set(row.account.id, row);
  // Writing is a fifth quicker in the order of loading, which is that of the index and mostly of the pages.
  const existing = loaded.filter((row, index) => row.account !== asLoaded[index]);
  const postings = packEntries(entries, ({ account, position }) => {
    const row = rows.get(account) as StoredAccount;
    const previous = row.lastEntry;
    row.lastEntry = position;
    return previous;
  });
  return { existing, opened, postings };
}
