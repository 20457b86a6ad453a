import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maxSpan, packEntries, unpackEntries } from '../../shared/runtime/postgres/postings.ts';

const entry = fc.record({
  gap: fc.oneof({ arbitrary: fc.constant(1), weight: 20 }, fc.integer({ min: maxSpan - 3, max: maxSpan + 1 })),
  account: fc.constantFrom('alice', 'bob', 'A:approved'),
  kind: fc.constantFrom('debit', 'credit'),
  reference: fc.stringMatching(/^[ -~]{1,20}$/),
  amount: fc.bigInt(),
  balance: fc.bigInt(),
});

const histories = fc.array(entry, { maxLength: 200, size: 'max' }).map((drafts) => {
  let position = 0;
  return drafts.map(({ gap, ...rest }) => {
    position += gap;
    return { ...rest, position };
  });
});

test('postings give back every entry, and none spans more positions than the audit looks ahead', () => {
  fc.assert(
    fc.property(histories, (entries) => {
      const postings = packEntries(entries, [{ id: 'bob' }, { id: 'untouched' }]);
      for (const { firstPosition, lastPosition } of postings)
        expect(lastPosition - firstPosition).toBeLessThan(maxSpan);
      const unpacked = postings.flatMap((posting) => unpackEntries(posting));
      expect(unpacked.sort((one, other) => one.position - other.position)).toEqual(entries);
    }),
    { seed: 1 },
  );
});

test.each([
  ['a line outside its positions', { lastPosition: 2, lines: '1 debit -5 0 a\n3 debit -5 -5 b' }],
  ['a line with a field missing', { lastPosition: 1, lines: '1 debit -5 a' }],
  ['too wide a span', { lastPosition: 1 + maxSpan, lines: '1 debit -5 0 a' }],
])('a posting with %s is called damaged', (_, damage) => {
  expect(() => unpackEntries({ account: 'alice', firstPosition: 1, ...damage })).toThrow(/alice.*damaged/);
});
