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

test('pages of any size, either way, give each entry once', async () => {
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
