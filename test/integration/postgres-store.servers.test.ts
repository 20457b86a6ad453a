import { randomUUID } from 'node:crypto';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { Books } from '../../shared/model/books.ts';
import { Database } from '../../shared/runtime/postgres/database.ts';
import { load } from '../../shared/runtime/postgres/load.ts';
import { PostgresStore, storeSettings } from '../../shared/runtime/postgres/postgres-store.ts';
import { prepareDatabase } from '../../shared/runtime/postgres/prepare.ts';
import { save } from '../../shared/runtime/postgres/save.ts';
import { simulatedNetwork } from '../../shared/sim/workload.ts';
import { testStore } from '../sim/store-conformance.ts';

async function openDatabase(node: string) {
  const url = new URL(inject('backend')?.shared?.postgres ?? '');
  url.pathname = `/store_${randomUUID().slice(0, 8)}`;
  const options = { url: url.href, embedded: false };
  await prepareDatabase(options, simulatedNetwork, node);
  const database = new Database({ ...options, settings: storeSettings, queryTimeoutMs: 60_000 });
  onTestFinished(() => database.close());
  return database;
}

testStore(async (node) => new PostgresStore(await openDatabase(node), node));

test('a sender does not skip what a second worker enqueued between two of its own commits', async () => {
  const database = await openDatabase('C');
  const [first, second] = [new PostgresStore(database, 'C'), new PostgresStore(database, 'C')];
  const enqueue = (store: PostgresStore, token: string) =>
    store.transact({}, (rows) => {
      const books = new Books({ network: simulatedNetwork, id: 'C' }, rows, token);
      books.enqueue('A', { kind: 'close', account: 'A1' });
      return books.changes();
    });
  const tokens = async () =>
    (await first.read({ outbox: { peer: 'A', after: 0, limit: 9 } })).outbox?.messages.map(({ token }) => token);

  expect(await tokens()).toEqual([]);
  await enqueue(first, 'x');
  await enqueue(second, 'y');
  await enqueue(first, 'z');
  expect(await tokens()).toEqual(['x', 'y', 'z']);
});

/** Runs `decide` in a transaction of Bank C, and gives what it returned. */
async function atC(store: PostgresStore, needs, decide) {
  let result: unknown;
  await store.transact(needs, (rows) => {
    const books = new Books({ network: simulatedNetwork, id: 'C' }, rows);
    result = decide(books);
    return books.changes();
  });
  return result;
}

describe('the memory of the directory', () => {
  const needs = { listings: ['A1', 'bob', 'new'], accounts: ['A1', 'bob', 'new'] };
  const seen = (store: PostgresStore) =>
    atC(store, needs, (books) => ({
      closed: needs.listings.map((id) => books.findListing(id)?.closed),
      bob: books.account('bob').balance,
    }));
  const close = (id: string) => (books) => books.saveListing({ ...books.listing('A1'), id, closed: true });

  async function remembering() {
    const database = await openDatabase('C');
    const store = new PostgresStore(database, 'C');
    await store.rememberDirectory();
    return { database, store };
  }

  test("stands in for the database, through the store's own changes", async () => {
    const { database, store } = await remembering();
    await atC(store, needs, close('new'));
    // With triggers off nothing tells the store, so what it sees next can only come from memory.
    await database.query('BEGIN; SET LOCAL session_replication_role = replica; DELETE FROM directory; COMMIT');
    expect(await seen(store)).toEqual({ closed: [false, false, true], bob: 500_00n });
  });

  test.each([
    ['a second worker', [true, false, undefined], (db) => atC(new PostgresStore(db, 'C'), needs, close('A1'))],
    ['an update', [true, true, undefined], (db) => db.query('UPDATE directory SET closed = true')],
    ['a delete', [undefined, false, undefined], (db) => db.query("DELETE FROM directory WHERE id = 'A1'")],
    ['a truncation', [undefined, undefined, undefined], (db) => db.query('TRUNCATE directory')],
  ])('gives way to %s', async (_, closed, change) => {
    const { database, store } = await remembering();
    await change(database);
    expect([await seen(store), await seen(store)]).toMatchObject([{ closed }, { closed }]);
  });

  test('gives way even if the store changes the directory before it next reads it', async () => {
    const { database, store } = await remembering();
    const listing = await atC(store, needs, (books) => books.listing('A1'));
    await database.query("UPDATE directory SET closed = true WHERE id = 'A1'");
    await atC(store, {}, (books) => books.saveListing({ ...listing, id: 'new' }));
    expect(await seen(store)).toMatchObject({ closed: [true, false, false] });
  });

  test('holds what the database does, whichever fields a handler changes', async () => {
    const { store } = await remembering();
    const changed = {
      id: 'A1',
      bank: 'B',
      overdraft: false,
      closed: true,
      internal: true,
      opening: 7n,
      paidOffline: 0n,
    };
    await atC(store, needs, (books) => books.saveListing(changed));
    expect(await atC(store, needs, (books) => books.listing('A1'))).toEqual(changed);
    expect((await store.read({ listings: ['A1'] })).listings).toEqual([changed]);
  });

  test('keeps nothing of a transaction that failed', async () => {
    const { store } = await remembering();
    const overdraw = (books) => [close('A1')(books), books.post('bob', -500_01n, 'debit', 't1')];
    await expect(atC(store, needs, overdraw)).rejects.toThrow('no_overdraft');
    expect(await seen(store)).toEqual({ closed: [false, false, undefined], bob: 500_00n });
  });
});

test.each([
  ['accounts', "UPDATE accounts SET balance = balance + 20 WHERE id = 'bob'", { balance: '50021', opening: '50000' }],
  ['directory', "UPDATE directory SET opening = opening + 20 WHERE id = 'bob'", { balance: '50001', opening: '50020' }],
])('a change to %s by hand waits for a transaction under way, so neither is lost', async (_, change, outcome) => {
  const database = await openDatabase('C');
  const waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
  let byHand: Promise<unknown> | undefined;
  await database.transaction(async (query) => {
    await query('SELECT FROM node FOR UPDATE');
    const { rows, storedAccounts } = await load(query, { accounts: ['bob'], listings: ['bob'] });
    byHand = database.query(change);
    await expect.poll(() => database.query(waiting), { timeout: 4_000 }).toHaveLength(1);
    const books = new Books({ network: simulatedNetwork, id: 'C' }, rows);
    books.post('bob', 1n, 'credit', 't1');
    books.saveListing({ ...books.listing('bob'), closed: true });
    await save(query, books.changes(), storedAccounts);
  });
  await byHand;
  const bob = "SELECT balance, d.opening, d.closed FROM accounts JOIN directory d USING (id) WHERE id = 'bob'";
  expect(await database.query(bob)).toEqual([{ ...outcome, closed: true }]);
});

test('posting to a stored account that was not loaded fails, in place of cutting its chain', async () => {
  const store = new PostgresStore(await openDatabase('C'), 'C');
  const post = (books) => books.post('bob', 1n, 'credit', 't1');
  const bob = await atC(store, { accounts: ['bob'] }, (books) => [post(books), books.account('bob')][1]);
  await expect(atC(store, {}, (books) => [books.saveAccount(bob), post(books)])).rejects.toThrow('last_entry');
});

test('a write that the driver cannot send fails its transaction, though COMMIT went out behind it', async () => {
  const database = await openDatabase('A');
  const unsendable = { toPostgres: () => expect.fail('cannot be serialised') };
  const attempt = database.transaction((_query, writeAndCommit) =>
    writeAndCommit('UPDATE accounts SET closed = true WHERE $1::text IS NOT NULL', [unsendable]),
  );
  await expect(attempt).rejects.toThrow('cannot be serialised');
  expect(await database.query('SELECT FROM accounts WHERE closed')).toEqual([]);
});
