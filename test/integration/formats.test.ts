import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { ledger } from '../../shared/runtime/postgres/migrations/001-ledger.ts';
import { prepareDatabase } from '../../shared/runtime/postgres/prepare.ts';
import {
  banksOnly,
  embedded,
  expectSettledAndClean,
  finalStatus,
  networkForTest,
  onEveryNode,
} from './support/networks.ts';

// formats/1.json holds every row that release 0.1.0 stored of a short history on the default network,
// and what it answered about that history. One transfer was accepted while both its banks were down.
const stored = JSON.parse(await readFile(new URL('formats/1.json', import.meta.url), 'utf8'));

test('data of format 1 opens whole, and goes on from where it was', async () => {
  const network = await networkForTest();
  await onEveryNode(network, 'stop');
  for (const [node, tables] of Object.entries<object>(stored.databases)) {
    await network.sql(
      node,
      `DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${ledger};
       CREATE TABLE migrations (version integer PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())`,
    );
    for (const [table, rows] of Object.entries(tables)) {
      const insert = `INSERT INTO ${table} SELECT * FROM json_populate_recordset(null::${table}, $1)`;
      await network.sql(node, insert, [JSON.stringify(rows)]);
    }
  }
  await onEveryNode(network, 'start');
  expect(await finalStatus(network, 'in-flight')).toBe('settled');
  await expectSettledAndClean(network);

  for (const [account, entries] of Object.entries(stored.statements)) {
    const statement = (await network.client.statement(account)).entries;
    expect(statement.filter(({ reference }) => reference !== 'in-flight')).toEqual(entries);
  }
  for (const transfer of stored.transfers) expect(await network.client.getTransfer(transfer.id)).toEqual(transfer);

  const columns = 'position::int, amount::int, account, kind, reference, balance::int';
  expect(await network.sql('A', `SELECT ${columns} FROM entries WHERE reference <> 'in-flight' ORDER BY 1`)).toEqual(
    stored.databases.A.entries.map(({ at, ...entry }) => entry),
  );
  expect(await network.transfer({ id: 'local', from: 'alice', to: 'bob', amount: 200 })).toMatchObject({
    replayed: true,
  });
  expect(await network.balances('A1', 'A2', 'alice')).toEqual({ A1: '-62.50', A2: '112.50', alice: '930.00' });
});

test('data of a newer format is refused, and left as it is', async () => {
  const network = await networkForTest(banksOnly);
  await network.sql('A', 'INSERT INTO migrations (version) VALUES (99)');
  const options = { url: network.control.databaseUrls.get('A') ?? '', embedded };
  await expect(prepareDatabase(options, network.definition, 'A')).rejects.toThrow(/format 99.*Upgrade queuebank/);
  expect(await network.sql('A', 'SELECT version FROM migrations ORDER BY 1')).toMatchObject(
    [1, 2, 99].map((version) => ({ version })),
  );
});
