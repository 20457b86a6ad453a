import { UsageError } from '../model/errors.ts';
import type { Logger } from '../runtime/logger.ts';
import type { Query } from './database.ts';
import { ledger } from './migrations/001-ledger.ts';
import { postings } from './migrations/002-postings.ts';
import { chainedEntries } from './migrations/003-chains.ts';
import { entryRows } from './migrations/004-rows.ts';
import { losses } from './migrations/005-losses.ts';

/** In order. A released migration is never edited: the next change is a new one. */
export const migrations = [ledger, postings, chainedEntries, entryRows, losses];

/** A migration may rewrite the whole history. */
const migrateWithinMs = 24 * 3_600_000;

/** How many migrations the database has had. Refuses a format newer than this program. */
export async function storedFormat(query: Query): Promise<number> {
  const [table] = await query<{ found: boolean }>("SELECT to_regclass('public.migrations') IS NOT NULL AS found");
  if (!table?.found) return 0;
  const [row] = await query<{ version: number | null }>('SELECT max(version) AS version FROM migrations');
  const version = row?.version ?? 0;
  if (version <= migrations.length) return version;
  throw new UsageError(
    `The data has format ${version}, and this queuebank knows formats up to ${migrations.length}. Upgrade queuebank.`,
  );
}

/** Runs inside a transaction, and keeps other processes out until that ends. Returns the format that it found. */
export async function migrate(query: Query, log?: Logger): Promise<number> {
  await query("SELECT pg_advisory_xact_lock(hashtext('queuebank migrations'))");
  const stored = await storedFormat(query);
  if (stored > 0 && stored < migrations.length)
    log?.info({ from: stored, to: migrations.length }, 'migrating the data');
  if (stored === 0) {
    await query('CREATE TABLE migrations (version integer PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())');
  }
  for (const [index, sql] of migrations.entries()) {
    if (index < stored) continue;
    await query({ text: sql, timeoutMs: migrateWithinMs });
    await query('INSERT INTO migrations (version) VALUES ($1)', [index + 1]);
  }
  return stored;
}
