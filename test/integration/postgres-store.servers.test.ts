import { randomUUID } from 'node:crypto';
import { expect, inject, onTestFinished, test } from 'vitest';
import { Books } from '../../shared/model/books.ts';
import { Database } from '../../shared/runtime/postgres/database.ts';
import { PostgresStore, storeSettings } from '../../shared/runtime/postgres/postgres-store.ts';
import { prepareDatabase } from '../../shared/runtime/postgres/prepare.ts';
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

test('a sender does not skip what a second worker enqueued between two of its own commits', async () => {
  const database = await openDatabase('C');
  const [first, second] = [new PostgresStore(database), new PostgresStore(database)];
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

test('a write that the driver cannot send fails its transaction, though COMMIT went out behind it', async () => {
  const database = await openDatabase('A');
  const unsendable = { toPostgres: () => expect.fail('cannot be serialised') };
  const attempt = database.transaction((_query, writeAndCommit) =>
    writeAndCommit('UPDATE accounts SET closed = true WHERE $1::text IS NOT NULL', [unsendable]),
  );
  await expect(attempt).rejects.toThrow('cannot be serialised');
  expect(await database.query('SELECT FROM accounts WHERE closed')).toEqual([]);
});
