import { expect, test } from 'vitest';
import { banksOnly, expectSettledAndClean, networkForTest } from './support/networks.ts';

test('pages of any size, either way, give each entry once, however the entries share rows', async () => {
  const network = await networkForTest(banksOnly);
  const keys: string[] = [];
  for (const size of [1, 70, 2, 32]) {
    const transfers = Array.from({ length: size }, (_, index) => ({
      id: `batch of ${size}, number ${index}`,
      from: 'alice',
      to: 'bob',
      amount: 1,
    }));
    await network.client.batch(transfers);
    keys.push(...transfers.map(({ id }) => id));
  }
  await expectSettledAndClean(network);
  expect(await network.sql('C', "SELECT FROM postings WHERE account = 'bob'")).toHaveLength(6);

  const expected = keys.map((reference, index) => ({ reference, balance: `${501 + index}.00` }));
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
  const viewed = "SELECT reference, (balance / 100)::numeric(9, 2) AS balance FROM entries WHERE account = 'bob'";
  expect(await network.sql('C', `${viewed} ORDER BY position`)).toEqual(expected);
});
