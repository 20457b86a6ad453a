import { beforeAll, expect, test } from 'vitest';
import { banksOnly, expectSettledAndClean, networkForSuite, openAccount } from './support/networks.ts';

const network = networkForSuite(banksOnly);
let expected: { position: number; reference: string; balance: string }[];

beforeAll(async () => {
  const other = await openAccount(network, 'C');
  const keys: string[] = [];
  for (const size of [1, 105, 2, 48]) {
    const transfers = Array.from({ length: size }, (_, index) => ({
      id: `batch of ${size}, number ${index}`,
      from: 'alice',
      to: index % 3 === 2 ? other : 'bob',
      amount: 1,
    }));
    await network.client.batch(transfers);
    keys.push(...transfers.filter(({ to }) => to === 'bob').map(({ id }) => id));
  }
  await expectSettledAndClean(network);
  expected = await network.sql(
    'C',
    `SELECT position::int, reference, (balance / 100)::numeric(9, 2) AS balance
     FROM entries WHERE account = 'bob' ORDER BY position`,
  );
  expect(expected).toMatchObject(keys.map((reference, index) => ({ reference, balance: `${501 + index}.00` })));
});

test.each([
  ['no entry', 'false'],
  ['every entry', 'true'],
  ['a few entries', 'position % 46 = 0'],
])('with a bookmark at %s, pages of any size, either way, give each entry once', async (_, chosen) => {
  await network.sql(
    'C',
    `DELETE FROM bookmarks; INSERT INTO bookmarks SELECT position, account FROM entries WHERE ${chosen}`,
  );
  for (const order of ['oldest', 'newest'] as const) {
    for (const limit of [1, 7, 32, 1000]) {
      const entries: unknown[] = [];
      for (let after: number | null | undefined; after !== null; ) {
        const page = await network.client.statement('bob', { order, limit, after });
        entries.push(...page.entries);
        after = page.next;
      }
      expect(entries, `${order} by ${limit}`).toMatchObject(order === 'oldest' ? expected : expected.toReversed());
    }
  }
});

test("a page may start after any position, another account's too", async () => {
  for (const after of [0, 1, 2, 3, 46, 47, 91, 311, 312, 9_999]) {
    const page = async (order) => (await network.client.statement('bob', { order, limit: 5, after })).entries;
    const [earlier, later] = [(at) => at.position < after, (at) => at.position > after];
    expect(await page('oldest'), `after ${after}`).toMatchObject(expected.filter(later).slice(0, 5));
    expect(await page('newest'), `before ${after}`).toMatchObject(expected.filter(earlier).reverse().slice(0, 5));
  }
});

test('a busy account gets bookmarks, so that no page has far to walk', async () => {
  const [from, to] = [await openAccount(network, 'C'), await openAccount(network, 'C')];
  await network.client.batch(
    Array.from({ length: 3_200 }, (_, index) => ({ id: `busy${index}`, from, to, amount: 1 })),
  );
  // 100 are expected. Chance gives fewer than 30, or more than 200, less than once in 10^15 runs.
  const { length } = await network.sql('C', 'SELECT FROM bookmarks WHERE account = $1', [to]);
  expect(length).toBeGreaterThan(29);
  expect(length).toBeLessThan(201);
});

test.each([
  ['is missing', 'DELETE FROM postings'],
  ['names itself as the one before', "UPDATE postings SET lines = replace(lines, ' 0 ', ' ' || last_position || ' ')"],
  ["is another account's", "UPDATE postings SET lines = replace(lines, 'A-', 'B-')"],
  ['cannot be read', "UPDATE postings SET lines = replace(lines, '-100', 'one')"],
  ['has no number for the one before', "UPDATE postings SET lines = replace(lines, ' 0 ', ' none ')"],
])('a statement with an entry that %s says so', async (_, damage) => {
  const from = await openAccount(network, 'A');
  for (const id of [`first of ${from}`, `second of ${from}`]) {
    await network.transfer({ id, from, to: 'A2', amount: 1 });
    await network.settled();
  }
  await network.sql('A', `${damage} WHERE lines LIKE '% first of ${from}'`);
  for (const order of ['oldest', 'newest'] as const) {
    await expect(network.client.statement(from, { order })).rejects.toThrow(/Entry \d+ of A-\d+ is missing or damaged/);
  }
});
