import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maxLines, packEntries, unpackEntries } from '../../shared/runtime/postgres/postings.ts';

const entry = fc.record({
  account: fc.constantFrom('alice', 'bob', 'A:approved'),
  kind: fc.constantFrom('debit', 'credit'),
  reference: fc.stringMatching(/^[ -~]{1,20}$/),
  amount: fc.bigInt(),
  balance: fc.bigInt(),
  previous: fc.nat(),
});

test('postings give back every entry, with its position and the one before it', () => {
  fc.assert(
    fc.property(fc.nat(), fc.array(entry, { maxLength: 200, size: 'max' }), (before, drafts) => {
      const entries = drafts.map((draft, index) => ({ ...draft, position: before + 1 + index }));
      const postings = packEntries(entries, ({ position }) => drafts[position - before - 1].previous);
      expect(postings).toHaveLength(Math.ceil(entries.length / maxLines));
      expect(postings.flatMap(unpackEntries)).toEqual(entries);
    }),
    { seed: 1 },
  );
});

const lines = (count: number) => new Array(count).fill('alice debit -5 0 0 a').join('\n');

test('a line with a field missing takes no other entry with it', () => {
  const posting = { firstPosition: 1, lastPosition: 3, lines: [lines(1), 'alice debit -5 0 a', lines(1)].join('\n') };
  expect(unpackEntries(posting).map(({ position }) => position)).toEqual([1, 3]);
});

test.each([
  ['more lines than positions', { lastPosition: 1, lines: lines(2) }],
  ['fewer lines than positions', { lastPosition: 3, lines: lines(2) }],
  ['more lines than readers look ahead', { lastPosition: maxLines + 1, lines: lines(maxLines + 1) }],
])('a posting with %s gives no entries', (_, damage) => {
  expect(unpackEntries({ firstPosition: 1, ...damage })).toEqual([]);
});
