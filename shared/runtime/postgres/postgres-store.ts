import type { NodeId } from '../../model/network.ts';
import type { Changes, Needs, Rows } from '../../model/store.ts';
import { Unavailable } from '../unavailable.ts';
import type { Database, Query, Statement } from './database.ts';
import { DirectoryMemory } from './directory-memory.ts';
import { type Loaded, load } from './load.ts';
import { OutboxTails } from './outbox-tails.ts';
import { listingRows } from './row-readers.ts';
import { save } from './save.ts';
import { select } from './selection.ts';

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

interface Lock {
  readonly transaction: string;
  readonly directoryWriter: string;
}

const lockNode: Statement = {
  name: 'lock-node',
  text: 'SELECT pg_current_xact_id()::text AS transaction, directory_writer AS "directoryWriter" FROM node FOR UPDATE',
};

const endOfPage = `
  SELECT directory_writer AS writer,
         (SELECT max(id) FROM (SELECT id FROM directory WHERE id > $1 ORDER BY id LIMIT 5000) page) AS last
  FROM node`;
const pageOfListings = listingRows('id > $1 AND id <= $2');

/** Given a transaction's changes, what to do between its writes and its commit, if anything. */
export type Interruption = (changes: Changes) => (() => Promise<unknown>) | undefined;

/** SQL only locks, loads and saves. Every decision is a rule in `shared/protocol`. */
export class PostgresStore {
  readonly #database: Database;
  readonly #tails = new OutboxTails();
  readonly #directory: DirectoryMemory;

  constructor(database: Database, self: NodeId) {
    this.#database = database;
    this.#directory = new DirectoryMemory(self);
  }

  async read(needs: Needs): Promise<Rows> {
    const remembered = this.#tails.take(needs);
    if (remembered) return remembered;
    const { rows } = await load(this.#database.query, needs);
    this.#tails.noteRead(needs, rows);
    return rows;
  }

  /** Locking the node's row before loading makes a second or woken-up worker harmless. */
  async transact(needs: Needs, decide: (rows: Rows) => Changes, interruption?: Interruption): Promise<Changes> {
    const { lock, rows, changes } = await this.#database.transaction(async (query, writeAndCommit) => {
      const { lock, rows, storedAccounts } = await this.#lockAndLoad(query, needs);
      const changes = decide(rows);
      const interrupt = interruption?.(changes);
      await save(interrupt ? query : writeAndCommit, changes, storedAccounts);
      await interrupt?.();
      return { lock, rows, changes };
    });
    this.#tails.noteCommit(rows, changes);
    this.#directory.noteCommit(lock.directoryWriter, lock.transaction, changes.listings);
    return changes;
  }

  /** Fills the memory of the directory ahead of need. Transactions may run meanwhile. */
  async rememberDirectory(): Promise<void> {
    for (let after: string | null = ''; after !== null && !this.#directory.full; ) {
      after = await this.#database.snapshot(async (query): Promise<string | null> => {
        const [page] = await query<{ writer: string; last: string | null }>(endOfPage, [after]);
        if (page?.last) this.#directory.noteRead(page.writer, await select(query, pageOfListings, [after, page.last]));
        return page?.last ?? null;
      });
    }
  }

  async #lockAndLoad(query: Query, needs: Needs): Promise<Loaded & { lock: Lock }> {
    const recalled = this.#directory.recall(needs);
    // Two statements, because each sees only what was committed before it began.
    const [[lock], loaded] = await Promise.all([query<Lock>(lockNode), load(query, recalled.rest)]);
    if (!lock) throw new Unavailable('The database was restored while a transaction waited for it.');
    const outdated = recalled.listings.length > 0 && recalled.writer !== lock.directoryWriter;
    const { rows, storedAccounts } = outdated ? await load(query, needs) : loaded;
    this.#directory.noteLoad(lock.directoryWriter, rows.listings);
    const listings = outdated ? rows.listings : recalled.listings.concat(rows.listings);
    return { lock, rows: { ...rows, listings }, storedAccounts };
  }
}
