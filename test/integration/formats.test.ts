import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { migrations } from '../../shared/postgres/migrate.ts';
import { prepareDatabase } from '../../shared/postgres/prepare.ts';
import { embedded, expectSettledAndClean, finalStatus, networkForSuite, onEveryNode } from './support/networks.ts';

const network = networkForSuite();
const wipe = 'DROP SCHEMA public CASCADE; CREATE SCHEMA public';
const entriesSql = "SELECT * FROM entries WHERE reference NOT LIKE '%in-flight%' ORDER BY position";
const prepare = (node: string) =>
  prepareDatabase({ url: network.control.databaseUrls.get(node) ?? '', embedded }, network.definition, node);

/**
 * Each file in formats/ holds every row that a release stored of a short history on the default network, and what
 * it answered about that history. Whatever has "in-flight" in its key was still on its way.
 */
async function stopAndStore(format: number) {
  const stored = JSON.parse(await readFile(new URL(`formats/${format}.json`, import.meta.url), 'utf8'));
  await onEveryNode(network, 'stop');
  for (const [node, tables] of Object.entries<object>(stored.databases)) {
    await network.sql(
      node,
      `${wipe}; CREATE TABLE migrations (version integer PRIMARY KEY, at timestamptz NOT NULL DEFAULT now());
       ${migrations.flatMap((one) => (one.format <= format ? one.sql : [])).join('')}`,
    );
    for (const [table, rows] of Object.entries(tables)) {
      const insert = `INSERT INTO ${table} SELECT * FROM json_populate_recordset(null::${table}, $1)`;
      await network.sql(node, insert, [JSON.stringify(rows)]);
    }
  }
  return stored;
}

const idsOf = async (query) => (await network.client.transfers(query)).transfers.map(({ id }) => id);

test.each([
  [3, { A1: '-249.50', A2: '94.50', alice: '907.00', bob: '708.00' }],
  [4, { A1: '-249.50', A2: '94.50', alice: '907.00', bob: '708.00' }],
])('data of format %i opens whole, and goes on from where it was', async (format, balances) => {
  const stored = await stopAndStore(format);
  const nodes = Object.keys(stored.databases);
  const allEntries = () => Promise.all(nodes.map((node) => network.sql(node, entriesSql)));
  const before = await allEntries();
  expect(before.flat()).not.toHaveLength(0);
  const inFlight = stored.databases.C.transfers.map(({ id }) => id).filter((id) => id.startsWith('in-flight'));
  await prepare('C');
  expect(await idsOf({ status: 'pending' })).toEqual(inFlight);

  await onEveryNode(network, 'start');
  for (const id of inFlight) expect(await finalStatus(network, id)).toBe('settled');
  await expectSettledAndClean(network);
  const logged = (await network.logs()).filter(({ name }) => name === 'A');
  expect(logged).toContainEqual(expect.objectContaining({ msg: 'migrating the data', from: format }));

  for (const [account, entries] of Object.entries(stored.statements)) {
    const statement = (await network.client.statement(account)).entries;
    expect(statement.filter(({ reference }) => !reference.includes('in-flight'))).toMatchObject(entries);
  }
  for (const transfer of stored.transfers) expect(await network.client.getTransfer(transfer.id)).toEqual(transfer);
  for (const status of ['refused', 'returned']) {
    expect(await idsOf({ status })).toEqual(stored.transfers.filter((it) => it.status === status).map(({ id }) => id));
  }
  for (const [id, steps] of Object.entries(stored.timelines ?? {})) {
    const told = (all) =>
      all.map(({ node, at, action, postings }) => JSON.stringify([node, at, action, postings])).sort();
    expect(told((await network.client.timeline(id)).steps), id).toEqual(told(steps));
  }
  for (const { id, atm, account, amount, status } of stored.withdrawals ?? []) {
    expect(await network.withdraw({ id, atm, account, amount })).toMatchObject({ status, replayed: true });
  }

  expect(await allEntries()).toEqual(before);
  expect(await network.transfer({ id: 'local', from: 'alice', to: 'bob', amount: 200 })).toMatchObject({
    replayed: true,
  });
  expect(await network.balances(...Object.keys(balances))).toEqual(balances);
});

test('an upgrade keeps a halt, and learns from its reason whose database has lost commits', async () => {
  await stopAndStore(4);
  const reason = 'A has processed 9 messages, but the outbox of C holds 8. The database of C has lost commits.';
  await network.sql('C', "UPDATE links SET halt_reason = $1, halt_token = 't' WHERE peer = 'A'", [reason]);
  await prepare('C');
  expect(await network.sql('C', 'SELECT peer, lost_by FROM links WHERE lost_by IS NOT NULL')).toEqual([
    { peer: 'A', lost_by: 'C' },
  ]);
});

test("an upgrade keeps a gap in the entries, a clock that stepped back, and a user's view", async () => {
  await stopAndStore(3);
  await network.sql(
    'C',
    `DELETE FROM postings WHERE 12 BETWEEN first_position AND last_position;
     UPDATE postings SET at = '2020-01-01' WHERE first_position IN (1, 3);
     CREATE VIEW mine AS SELECT * FROM entries`,
  );
  const before = await network.sql('C', entriesSql);
  await onEveryNode(network, 'start');
  await network.settled();
  expect(await network.sql('C', entriesSql.replace('entries', 'mine'))).toEqual(before);
  const { violations } = await network.audit();
  expect(violations.map(({ message }) => message)).toContain('Among the entries at C, number 12 is missing.');
});

test('schema.sql shows exactly what the migrations make', async () => {
  const catalogue = `
    WITH own AS (SELECT * FROM pg_class WHERE relnamespace = 'public'::regnamespace)
    SELECT concat_ws(' ', relname, relkind, reloptions, pg_get_indexdef(oid), pg_get_viewdef(oid)) AS line FROM own
    UNION ALL
    SELECT concat_ws(' ', relname, row_number() OVER (PARTITION BY relname ORDER BY attnum), attname, atttypid::regtype,
                     attcollation, attnotnull, attstorage, pg_get_expr(adbin, adrelid))
    FROM own JOIN pg_attribute ON attrelid = own.oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attnum > 0 AND NOT attisdropped
    UNION ALL SELECT pg_get_constraintdef(pg_constraint.oid) || ' ' || relname FROM pg_constraint JOIN own ON conrelid = own.oid
    UNION ALL SELECT tgname FROM pg_trigger JOIN own ON tgrelid = own.oid
    UNION ALL SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace
    ORDER BY 1`;
  await onEveryNode(network, 'stop');
  await network.sql('A', wipe);
  await prepare('A');
  const migrated = await network.sql('A', catalogue);
  expect(migrated.length).toBeGreaterThan(100);
  const schema = await readFile(new URL('../../shared/postgres/schema.sql', import.meta.url), 'utf8');
  await network.sql('A', `${wipe}; ${schema}`);
  expect(await network.sql('A', catalogue)).toEqual(migrated);
});

test('data of a newer format is refused, and left as it is', async () => {
  await network.sql('B', 'INSERT INTO migrations (version) VALUES (99)');
  await expect(prepare('B')).rejects.toThrow(/format 99.*Upgrade queuebank/);
  expect(await network.sql('B', 'SELECT version FROM migrations ORDER BY 1')).toMatchObject(
    [1, 2, 3, 4, 5, 99].map((version) => ({ version })),
  );
});
