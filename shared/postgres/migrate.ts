import { UsageError } from '../model/errors.ts';
import type { Logger } from '../runtime/logger.ts';
import type { Query } from './database.ts';
import { baseline } from './migrations/003-baseline.ts';
import { entryRows } from './migrations/004-rows.ts';
import { losses } from './migrations/005-losses.ts';

/** The SQL that brings a database to each format. A released migration is never edited: the next change is a new one. */
export const migrations = [
  { format: 3, sql: baseline },
  { format: 4, sql: entryRows },
  { format: 5, sql: losses },
] as const;

const oldestFormat = migrations[0].format;
export const currentFormat = Math.max(...migrations.map(({ format }) => format));

/** A migration may rewrite the whole history. */
const migrateWithinMs = 24 * 3_600_000;

/** Gives 0 for an empty database. Refuses a format that this program cannot read. */
export async function storedFormat(query: Query): Promise<number> {
  const [table] = await query<{ found: boolean }>("SELECT to_regclass('public.migrations') IS NOT NULL AS found");
  if (!table?.found) return 0;
  const [row] = await query<{ version: number | null }>('SELECT max(version) AS version FROM migrations');
  const version = row?.version ?? 0;
  if (version === 0 || (version >= oldestFormat && version <= currentFormat)) return version;
  const cure = version > currentFormat ? 'Upgrade queuebank.' : 'Open it once with queuebank 0.4.0, which converts it.';
  throw new UsageError(
    `The data has format ${version}, and this queuebank knows formats ${oldestFormat} to ${currentFormat}. ${cure}`,
  );
}

/** Migrates the database, and returns the format it had before. Call it in a transaction, which holds the lock. */
export async function migrate(query: Query, log?: Logger): Promise<number> {
  await query("SELECT pg_advisory_xact_lock(hashtext('queuebank migrations'))");
  const stored = await storedFormat(query);
  if (stored > 0 && stored < currentFormat) log?.info({ from: stored, to: currentFormat }, 'migrating the data');
  if (stored === 0) {
    await query('CREATE TABLE migrations (version integer PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())');
    // A restore writes this row anew and so changes its `xmin`, which is one way that a node notices a restore.
    await query('INSERT INTO migrations (version) VALUES (1)');
  }
  for (const { format, sql } of migrations) {
    if (format <= stored) continue;
    await query({ text: sql, timeoutMs: migrateWithinMs });
    await query('INSERT INTO migrations (version) VALUES ($1)', [format]);
  }
  return stored;
}
