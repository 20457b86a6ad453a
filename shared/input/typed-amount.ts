import { quote } from '../api/suggest.ts';
import { UsageError } from '../model/errors.ts';
import { type Cents, parseCents } from '../model/money.ts';

/** `problem` completes a sentence whose subject is the amount: "is ambiguous: ...". */
export type AmountReading = { readonly cents: Cents } | { readonly problem: string };

const longestAmount = 40;
const signAndCurrency = /^([-+\u2212]?)\s*(\$|US\$|USD)?\s*([-\u2212]?)(.*?)\s*(\$|USD|dollars?)?$/is;

/** The accepted ways to write an amount. Each pattern captures the whole units, and then the decimals. */
const spellings = [
  /^(\d+)(?:\.(\d*))?$/, // 1000.50
  /^()\.(\d+)$/, // .50
  /^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d*))?$/, // 1,000.50
  /^([1-9]\d?(?:,\d{2})+,\d{3})(?:\.(\d*))?$/, // 1,00,000.50
  /^([1-9]\d{0,2}(?:[ \u00a0\u202f\u2009'\u2019_]\d{3})+)(?:[.,](\d{1,2}))?$/, // 1 000.50, 1'000,50
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d{1,2}))?$/, // 1.000,50
];

/** Reads an amount as people type it, of either sign. If it could mean two amounts, the problem names both. */
export function readTypedAmount(typed: string): AmountReading {
  const trimmed = typed.trim();
  if (trimmed.length > longestAmount) return { problem: 'is too long for an amount' };
  const [, signBefore = '', before, signAfter = '', digits = '', after] = signAndCurrency.exec(trimmed) ?? [];
  if ((signBefore && signAfter) || (before && after)) return notAnAmount(trimmed);

  const ambiguity = ambiguityOf(digits, Boolean(before ?? after));
  if (ambiguity) return { problem: `is ambiguous: ${ambiguity}` };

  const match = spellings.map((spelling) => spelling.exec(digits)).find(Boolean);
  if (!match) return notAnAmount(trimmed);
  const decimals = (match[2] ?? '').replace(/0+$/, '');
  if (decimals.length > 2) return { problem: 'must have at most two decimals' };
  const cents = parseCents(`${match[1]?.replace(/\D/g, '') || 0}.${decimals || 0}`);
  if (cents === undefined) return { problem: 'is too large' };
  return { cents: (signBefore + signAfter).replace('+', '') ? -cents : cents };
}

/** An amount to send or withdraw: more than zero, or else a `UsageError` that says what is wrong. */
export function parseTypedAmount(typed: string): Cents {
  const reading = readTypedAmount(typed);
  if ('cents' in reading && reading.cents > 0n) return reading.cents;
  throw new UsageError(
    `The amount ${quote(typed)} ${'problem' in reading ? reading.problem : 'must be more than zero'}.`,
  );
}

function ambiguityOf(digits: string, inDollars: boolean): string | null {
  const [, units, mark, rest = ''] = /^(\d+)([.,])(\d{1,3})$/.exec(digits) ?? [];
  if (units === undefined) return null;
  if (rest.length < 3) {
    return mark === ',' ? `write ${units}.${rest} if the comma marks decimals, or ${units}${rest} if not` : null;
  }
  // Nobody writes dollars with a decimal comma, and no group of thousands follows 0 or four digits.
  if ((mark === ',' && inDollars) || !/^[1-9]\d{0,2}$/.test(units)) return null;
  const markName = mark === ',' ? 'comma' : 'point';
  return `write ${units}${rest} if the ${markName} marks thousands, or use at most two decimals, as in ${units}.${rest.slice(0, 2)}`;
}

function notAnAmount(typed: string): AmountReading {
  if (/(?!\$)\p{Sc}/u.test(typed)) return { problem: 'must be in dollars, or have no currency sign' };
  return { problem: 'must be an amount such as 10, 10.50 or 1,000.00' };
}
