import type { Changes, Needs, Rows } from '../../model/store.ts';
import type { Database, Statement } from './database.ts';
import { load } from './load.ts';
import { OutboxTails } from './outbox-tails.ts';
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

const lockNode: Statement = { name: 'lock-node', text: 'SELECT FROM node FOR UPDATE' };

/** Given a transaction's changes, what to do between its writes and its commit, if anything. */
export type Interruption = (changes: Changes) => (() => Promise<unknown>) | undefined;

/** SQL only locks, loads and saves. Every decision is a rule in `shared/protocol`. */
export class PostgresStore {
  readonly #database: Database;
  readonly #tails = new OutboxTails();

  constructor(database: Database) {
    this.#database = database;
  }

  async read(needs: Needs): Promise<Rows> {
    const remembered = this.#tails.take(needs);
    if (remembered) return remembered;
    const rows = await this.#database.session((query) => load(query, needs));
    this.#tails.noteRead(needs, rows);
    return rows;
  }

  /** Locking the node's row before loading makes a second or woken-up worker harmless. */
  async transact(needs: Needs, decide: (rows: Rows) => Changes, interruption?: Interruption): Promise<Changes> {
    const { rows, changes } = await this.#database.transaction(async (query, writeAndCommit) => {
      // Two statements, because each sees only what was committed before it began.
      const [, rows] = await Promise.all([query(lockNode), load(query, needs)]);
      const changes = decide(rows);
      const interrupt = interruption?.(changes);
      await save(interrupt ? query : writeAndCommit, changes, rows.accounts);
      await interrupt?.();
      return { rows, changes };
    });
    this.#tails.noteCommit(rows, changes);
    return changes;
  }
}
