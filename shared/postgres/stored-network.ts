import { createHash } from 'node:crypto';
import { UsageError } from '../model/errors.ts';
import { formatCents } from '../model/money.ts';
import type { AccountOpening, Network, NetworkDefinition, NodeId } from '../model/network.ts';
import type { Query } from './database.ts';
import { load } from './load.ts';
import { inChunks } from './save.ts';

// The network file may gain accounts between starts. Any other change is refused, as the stored data depends on it.

/** The settings that must never change, as text that can go straight into an error message. */
function layoutOf({ banks, clearing, atms, holding, overdraftPenalty }: Network): Record<string, string> {
  return {
    banks: banks.join(', '),
    'clearing bank': clearing,
    ATMs:
      atms
        .map(({ id, offlineLimit }) => `${id} (limit ${formatCents(offlineLimit)})`)
        .sort()
        .join(', ') || 'none',
    'holding accounts': `${holding.requested}, ${holding.confirmed}`,
    'overdraft penalty': formatCents(overdraftPenalty),
  };
}

function describeAccount({ bank, balance, overdraft }: Omit<AccountOpening, 'id'>): string {
  return `at ${bank}, opened with ${formatCents(balance)} and ${overdraft ? 'an' : 'no'} overdraft`;
}

/** Only the clearing bank knows every account, so only it checks them. */
function accountsToCheck(definition: NetworkDefinition, id: NodeId): readonly AccountOpening[] {
  return id === definition.clearing ? definition.accounts : [];
}

function digestOf(accounts: readonly AccountOpening[]): string {
  const hash = createHash('sha256');
  for (const chunk of inChunks(accounts))
    hash.update(chunk.map((a) => `${a.id} ${a.bank} ${a.balance} ${a.overdraft}`).join());
  return hash.digest('hex');
}

function contradiction(what: string, inFile: string, stored: string): UsageError {
  return new UsageError(
    `The network file contradicts the stored data. ${what}: the file has ${inFile}; the data has ${stored}. ` +
      'Nothing was changed. Put the file back as it was, or start with new data.',
  );
}

export async function recordNetworkFile(query: Query, definition: NetworkDefinition, id: NodeId): Promise<void> {
  const accounts = accountsToCheck(definition, id);
  const row = [id, JSON.stringify(layoutOf(definition)), digestOf(accounts), accounts.map((account) => account.id)];
  await query('WITH old AS (DELETE FROM network_file) INSERT INTO network_file VALUES ($1, $2, $3, $4)', row);
}

/** Returns the accounts that the network file adds, or null if this database has not been set up from one yet. */
export async function compareNetworkFile(
  query: Query,
  definition: NetworkDefinition,
  id: NodeId,
): Promise<AccountOpening[] | null> {
  type Stored = { node: NodeId; layout: Record<string, string>; digest: string };
  const [stored] = await query<Stored>('SELECT node, layout, digest FROM network_file');
  if (!stored) return null;
  for (const [what, inFile] of Object.entries(layoutOf(definition))) {
    if (stored.layout[what] !== inFile) throw contradiction(`The ${what}`, inFile, String(stored.layout[what]));
  }
  if (stored.node !== id) throw new UsageError(`The database given to ${id} belongs to ${stored.node}.`);
  const accounts = accountsToCheck(definition, id);
  return digestOf(accounts) === stored.digest ? [] : compareAccounts(query, accounts);
}

async function compareAccounts(query: Query, accounts: readonly AccountOpening[]): Promise<AccountOpening[]> {
  const inFile = new Set(accounts.map((account) => account.id));
  const [earlier] = await query<{ accounts: string[] }>('SELECT accounts FROM network_file');
  const removed = earlier?.accounts.find((id) => !inFile.has(id));
  if (removed) throw contradiction(`Account ${removed}`, 'no such account', 'it');

  const added: AccountOpening[] = [];
  for (const chunk of inChunks(accounts)) {
    const { listings } = await load(query, { listings: chunk.map((account) => account.id) });
    const stored = new Map(listings.map((row) => [row.id, describeAccount({ ...row, balance: row.opening })]));
    for (const account of chunk) {
      const before = stored.get(account.id);
      const now = describeAccount(account);
      if (before === undefined) added.push(account);
      else if (before !== now) throw contradiction(`Account ${account.id}`, `it ${now}`, `it ${before}`);
    }
  }
  return added;
}
