import { randomUUID } from 'node:crypto';
import { expect, inject, onTestFinished, test } from 'vitest';
import { Books } from '../../shared/model/books.ts';
import { Unavailable } from '../../shared/model/errors.ts';
import { Database } from '../../shared/postgres/database.ts';
import { PostgresStore, storeSettings } from '../../shared/postgres/postgres-store.ts';
import { prepareDatabase } from '../../shared/postgres/prepare.ts';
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

testStore(async (node) => new PostgresStore(await openDatabase(node)));

/** Credits bob and closes his listing. `meanwhile` runs after the load, and before the save. */
function creditBob(database: Database, meanwhile = async () => {}) {
  const pausing = {
    session: (work) =>
      database.session((query) =>
        work(async (sql, values) => {
          const rows = await query(sql, values);
          if (sql.name === 'load-records') await meanwhile();
          return rows;
        }),
      ),
  };
  return new PostgresStore(pausing).transact({ accounts: ['bob'], listings: ['bob'] }, (rows) => {
    const books = new Books({ network: simulatedNetwork, id: 'C' }, rows);
    books.post('bob', 1n, 'credit', 't1');
    books.saveListing({ ...books.listing('bob'), closed: true });
    books.advanceNq('A', { seq: 1, token: 'x' });
    return books.changes();
  });
}

test.each([
  "UPDATE accounts SET balance = balance + 20 WHERE id = 'bob'",
  "DELETE FROM accounts WHERE id = 'bob'",
  "UPDATE directory SET opening = opening + 20 WHERE id = 'bob'",
])('between a load and its save, %s is not lost, and neither NQ nor the entry commits without it', async (change) => {
  const database = await openDatabase('C');
  const everything = () =>
    Promise.all(
      ['accounts', 'directory', 'links', 'entries'].map((table) => database.query(`TABLE ${table} ORDER BY 1`)),
    );
  let byHand: unknown;
  const attempt = creditBob(database, async () => {
    await database.query(change);
    byHand = await everything();
  });
  await expect(attempt).rejects.toThrow(Unavailable);
  expect(await everything()).toEqual(byHand);
});

test('a sender reads the outbox as it is now, after a restore under the running node', async () => {
  const database = await openDatabase('C');
  const store = new PostgresStore(database);
  const next = async () => (await store.read({ outbox: { peer: 'A', after: 0, limit: 9 } })).outbox?.messages;
  await next();
  await store.transact({}, (rows) => {
    const books = new Books({ network: simulatedNetwork, id: 'C' }, rows, 'x');
    books.enqueue('A', { kind: 'close', account: 'A1' });
    return books.changes();
  });
  await database.query('DELETE FROM outbox; UPDATE links SET head = 0');
  expect(await next()).toEqual([]);
});
