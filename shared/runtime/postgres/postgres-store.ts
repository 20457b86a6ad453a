import type { Changes, Needs, Rows } from '../../model/store.ts';
import type { Database } from './database.ts';
import { load } from './load.ts';
import { save } from './save.ts';

/**
 * For a store's connections. Every statement goes by key, and a plan made while a table was still
 * small would go on scanning it as it grows.
 */
export const storeSettings = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
};

/** SQL only locks, loads and saves. Every decision is a rule in `shared/protocol`. */
export class PostgresStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  read(needs: Needs): Promise<Rows> {
    return this.#database.session((query) => load(query, needs, false));
  }

  /** Locking the node's row before loading makes a second or woken-up worker harmless. */
  transact(
    needs: Needs,
    decide: (rows: Rows) => Changes,
    beforeCommit?: (changes: Changes) => unknown,
  ): Promise<Changes> {
    return this.#database.transaction(async (query) => {
      const rows = await load(query, needs, true);
      const changes = decide(rows);
      await save(query, changes, rows.accounts);
      await beforeCommit?.(changes);
      return changes;
    });
  }
}
