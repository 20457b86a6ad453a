import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ListingTable } from '../../shared/runtime/postgres/listing-table.ts';

const listing = (id: string, bank = 'A') => ({
  id,
  bank,
  overdraft: false,
  closed: false,
  internal: false,
  opening: 0n,
  paidOffline: 0n,
});

test('it gives the last listing that was put under each id, among ids that share buckets and beginnings', () => {
  const [table, expected] = [new ListingTable(), new Map()];
  const fields = fc.record({
    bank: fc.constantFrom('A', 'a1', 'ATM-2'),
    overdraft: fc.boolean(),
    closed: fc.boolean(),
    internal: fc.boolean(),
    opening: fc.bigInt({ min: 0n, max: 10n ** 14n }),
  });
  const drawn = fc.sample(fields, { numRuns: 101, seed: 1 });
  for (let turn = 0; turn < 200_000; turn++) {
    const id = `a${(turn * 7) % 150_000}`;
    expected.set(id, { ...listing(id), ...drawn[turn % drawn.length] });
    table.put(expected.get(id));
  }
  const wrong = [...expected].filter(([id, wanted]) => !isDeepStrictEqual(table.find(id), wanted));
  expect(wrong).toEqual([]);
  expect(Array.from({ length: 20_000 }, (_, index) => table.find(`${index}`)).filter(Boolean)).toEqual([]);
});

test('once full it takes no more, and gives nothing outdated', () => {
  const table = new ListingTable(1_000);
  for (let index = 0; !table.full; index++) table.put(listing(`a${index}`));
  table.put(listing('late'));
  table.put({ ...listing('a0'), closed: true });
  expect(['late', 'a0', 'a1'].map((id) => table.find(id))).toEqual([undefined, undefined, listing('a1')]);
});

test("an ATM's listing is left to the database while cash is owed on it", () => {
  const table = new ListingTable();
  table.put(listing('A1'));
  table.put({ ...listing('A1'), paidOffline: 5n });
  expect(table.find('A1')).toBeUndefined();
});
