import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { ledger } from '../../shared/runtime/postgres/migrations/001-ledger.ts';
import { postings } from '../../shared/runtime/postgres/migrations/002-postings.ts';
import { prepareDatabase } from '../../shared/runtime/postgres/prepare.ts';
import {
  banksOnly,
  embedded,
  expectSettledAndClean,
  finalStatus,
  networkForTest,
  onEveryNode,
} from './support/networks.ts';

const entriesSql = "SELECT * FROM entries WHERE reference <> 'in-flight' ORDER BY position";

/**
 * Each file in formats/ holds every row that a release stored of a short history on the default network, and what
 * it answered about that history. One transfer was accepted while both its banks were down.
 */
async function stoppedNetworkOf(format: number) {
  const stored = JSON.parse(await readFile(new URL(`formats/${format}.json`, import.meta.url), 'utf8'));
  const network = await networkForTest();
  await onEveryNode(network, 'stop');
  for (const [node, tables] of Object.entries<object>(stored.databases)) {
    await network.sql(
      node,
      `DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${[ledger, postings].slice(0, format).join('')};
       CREATE TABLE migrations (version integer PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())`,
    );
    for (const [table, rows] of Object.entries(tables)) {
      const insert = `INSERT INTO ${table} SELECT * FROM json_populate_recordset(null::${table}, $1)`;
      await network.sql(node, insert, [JSON.stringify(rows)]);
    }
  }
  return { network, stored };
}

test.each([1, 2])('data of format %i opens whole, and goes on from where it was', async (format) => {
  const { network, stored } = await stoppedNetworkOf(format);
  const allEntries = () => Promise.all(Object.keys(stored.databases).map((node) => network.sql(node, entriesSql)));
  const before = await allEntries();
  expect(before.flat()).not.toHaveLength(0);
  await onEveryNode(network, 'start');
  expect(await finalStatus(network, 'in-flight')).toBe('settled');
  await expectSettledAndClean(network);

  for (const [account, entries] of Object.entries(stored.statements)) {
    const statement = (await network.client.statement(account)).entries;
    expect(statement.filter(({ reference }) => reference !== 'in-flight')).toEqual(entries);
  }
  for (const transfer of stored.transfers) expect(await network.client.getTransfer(transfer.id)).toEqual(transfer);

  expect(await allEntries()).toEqual(before);
  expect(await network.transfer({ id: 'local', from: 'alice', to: 'bob', amount: 200 })).toMatchObject({
    replayed: true,
  });
  expect(await network.balances('A1', 'A2', 'alice')).toEqual({ A1: '-62.50', A2: '112.50', alice: '930.00' });
});

test("an upgrade keeps a gap in the entries, a clock that stepped back, and a user's view", async () => {
  const { network } = await stoppedNetworkOf(2);
  await network.sql(
    'C',
    `DELETE FROM postings WHERE account = 'bob' AND first_position = 12;
     UPDATE postings SET at = '2020-01-01' WHERE first_position IN (1, 3);
     CREATE VIEW mine AS SELECT * FROM entries`,
  );
  const before = await network.sql('C', entriesSql);
  await onEveryNode(network, 'start');
  await network.settled();
  expect(await network.sql('C', 'SELECT * FROM mine ORDER BY position')).toEqual(before);
  const { violations } = await network.audit();
  expect(violations.map(({ message }) => message)).toContain('Among the entries at C, number 12 is missing.');
});

test('data of a newer format is refused, and left as it is', async () => {
  const network = await networkForTest(banksOnly);
  await network.sql('A', 'INSERT INTO migrations (version) VALUES (99)');
  const options = { url: network.control.databaseUrls.get('A') ?? '', embedded };
  await expect(prepareDatabase(options, network.definition, 'A')).rejects.toThrow(/format 99.*Upgrade queuebank/);
  expect(await network.sql('A', 'SELECT version FROM migrations ORDER BY 1')).toMatchObject(
    [1, 2, 3, 99].map((version) => ({ version })),
  );
});
