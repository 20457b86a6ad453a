import { Unavailable } from '../model/errors.ts';
import type { Changes, ReadSet, Rows } from '../model/store.ts';
import type { Interruption, Store } from '../runtime/interpreter.ts';
import { type Database, sqlStateOf } from './database.ts';
import { load } from './load.ts';
import { writesOf } from './save.ts';

// The lock makes any other process that runs this node wait its turn. The snapshot is taken after the lock, so if
// somebody changes a row between our load and our save, with psql say, the save fails and no change is overwritten.
const beginAndLock = 'BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK node IN EXCLUSIVE MODE';

/** A node's storage in PostgreSQL. It only locks, loads and saves. All decisions are made in `shared/protocol`. */
export class PostgresStore implements Store {
  readonly #database: Database;
  #writeWasRefused = false;

  constructor(database: Database) {
    this.#database = database;
  }

  read(readSet: ReadSet): Promise<Rows> {
    return load(this.#database.query, readSet);
  }

  /** Balances, entries, outgoing messages and the count of processed messages all commit together, or not at all. */
  transact(readSet: ReadSet, decide: (rows: Rows) => Changes, interruption?: Interruption): Promise<Changes> {
    const committed = this.#database.session(async (query) => {
      const [, rows] = await Promise.all([query(beginAndLock), load(query, readSet)]);
      const changes = decide(rows);
      const interrupt = interruption?.(changes);
      const saves = writesOf(changes, rows.accounts).map((write) => query(...write));
      if (interrupt) await Promise.all(saves).then(interrupt);
      // COMMIT is sent without waiting for the saves, because PostgreSQL turns it into a rollback if one has failed.
      await Promise.all([...saves, query('COMMIT')]);
      return changes;
    });
    return committed.catch((error) => {
      if (error instanceof Unavailable && sqlStateOf(error)) this.#writeWasRefused = true;
      return rethrowConflict(error);
    });
  }

  /** Why the server refuses writes, if it did and still does. Reads may go on working all the while. */
  async writeTrouble(): Promise<string | undefined> {
    if (!this.#writeWasRefused) return undefined;
    try {
      await this.#database.query('UPDATE node SET nonce = nonce');
      this.#writeWasRefused = false;
      return undefined;
    } catch (error) {
      this.#writeWasRefused = sqlStateOf(error) !== undefined;
      return this.#writeWasRefused ? ((error as Error).cause as Error | undefined)?.message : undefined;
    }
  }
}

function rethrowConflict(error: unknown): never {
  if (sqlStateOf(error) !== '40001') throw error;
  throw new Unavailable('Somebody else changed a row that the transaction had loaded, so it wrote nothing.');
}

/** Makes the planner use indexes. A plan cached while a table was small would go on scanning it as it grows. */
export const byIndex = {
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
};

/** The connection settings for a `PostgresStore`, whose prepared statements are planned once and reused. */
export const storeSettings = { ...byIndex, plan_cache_mode: 'force_generic_plan' };
