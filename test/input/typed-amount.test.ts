import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { amount, key, keyHeader } from '../../shared/api/fields.ts';
import { toKeyHeader } from '../../shared/api/headers.ts';
import { parseTypedAmount, readTypedAmount } from '../../shared/input/typed-amount.ts';
import { formatCents } from '../../shared/model/money.ts';

const seeded = { seed: 1, numRuns: 500 };
const cents = fc.bigInt(1n, 100_000_000_000n);

describe('an amount as people type it', () => {
  test.each([
    ['10', 10_00n],
    ['10.5', 10_50n],
    ['0.29', 29n],
    ['.5', 50n],
    ['$10', 10_00n],
    [' $ 10.50 ', 10_50n],
    ['10 USD', 10_00n],
    ['1,000.00', 1000_00n],
    ['$1,000', 1000_00n],
    ['1,000,000', 1_000_000_00n],
    ['1,00,000.50', 100_000_50n],
    ['1 000,50', 1000_50n],
    ["1'000.50", 1000_50n],
    ['1.000,50', 1000_50n],
    ['010', 10_00n],
    ['-75', -75_00n],
    ['-$75', -75_00n],
    ['$-75', -75_00n],
    ['\u221275.00', -75_00n],
  ])('%s', (typed, wanted) => expect(readTypedAmount(typed)).toEqual({ cents: wanted }));

  test.each([
    ['10,50', /ambiguous: write 10.50 .* or 1050/],
    ['1,000', /ambiguous: write 1000 .* 1.00/],
    ['1.000', /ambiguous/],
    ['1.005', /at most two decimals/],
    ['0.005', /at most two decimals/],
    ['€10', /in dollars/],
    ['0', /more than zero/],
    ['-5', /more than zero/],
    ['9'.repeat(30), /too large/],
    ['9'.repeat(1_000_000), /too long/],
    ...['', '1e3', '0x10', '10 50', '1,0,0', '10²', '--5', '$5$', '1.2.3', 'ten'].map(
      (typed) => [typed, /such as/] as const,
    ),
  ])('refuses case %#', (typed, why) => expect(() => parseTypedAmount(typed)).toThrow(why));

  test('every way of writing an amount gives that amount, or names the ambiguity', () => {
    const marks = fc.constantFrom(['', '.'], [',', '.'], ['.', ','], [' ', ','], ["'", '.'], ['', ',']);
    const property = fc.property(cents, marks, fc.boolean(), fc.boolean(), (value, [group, point], whole, dollar) => {
      const wanted = whole ? value * 100n : value;
      const [units = '', decimals] = formatCents(wanted).split('.');
      const typed = `${dollar ? '$' : ''}${units.replace(/\B(?=(\d{3})+$)/g, group)}${whole ? '' : point + decimals}`;
      expect([{ cents: wanted }, { problem: expect.stringMatching(/ambiguous/) }]).toContainEqual(
        readTypedAmount(typed),
      );
    });
    fc.assert(property, seeded);
  });

  test('whatever is accepted keeps the digits that were typed', () => {
    const significant = (text: string) => text.replace(/\D/g, '').replace(/^0+|0+$/g, '');
    const property = fc.property(fc.string({ unit: fc.constantFrom(...'0011259.,$- e') }), (typed) => {
      const reading = readTypedAmount(typed);
      if ('cents' in reading) expect(significant(String(reading.cents))).toBe(significant(typed));
    });
    fc.assert(property, { ...seeded, numRuns: 5_000 });
  });
});

describe('the API', () => {
  test('reads an amount exactly, as a string or as a JSON number', () => {
    const property = fc.property(cents, (value) => {
      expect(amount.parse(formatCents(value))).toBe(value);
      expect(amount.parse(Number(formatCents(value)))).toBe(value);
    });
    fc.assert(property, seeded);
  });

  test('gets any key back from its header', () => {
    const keys = fc.string({ unit: fc.constantFrom(...'ab "\\/~'), minLength: 1, maxLength: 255 });
    fc.assert(
      fc.property(keys, (id) => keyHeader.parse(toKeyHeader(id)) === id),
      seeded,
    );
  });

  test('takes as a key 1 to 255 printable ASCII characters, and nothing else', () => {
    const texts = fc.oneof(
      fc.string({ maxLength: 300, size: 'max' }),
      fc.string({ unit: 'binary-ascii' }),
      fc.string({ unit: 'binary' }),
    );
    const property = fc.property(texts, (id) => {
      const printable = [...id].every((character) => character >= ' ' && character <= '~');
      expect(key.safeParse(id).success).toBe(printable && id.length >= 1 && id.length <= 255);
    });
    fc.assert(property, seeded);
  });
});
