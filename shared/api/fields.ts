import { z } from 'zod';
import { limits } from '../model/limits.ts';
import { type Cents, formatCents, parseCents } from '../model/money.ts';
import { fromKeyHeader, keyPattern, keyRule } from './headers.ts';

// The schemas in this folder are the one source of validation, of types and of the OpenAPI document.

const required = (expected: string) => ({
  error: (issue: { input: unknown }): string => (issue.input === undefined ? 'is required' : `must be ${expected}`),
});

export const text = z.string(required('a string'));

function whyNotAmount(input: string | number): string {
  const typed = String(input);
  if (/^-\d/.test(typed)) return 'must not be negative';
  if (/^\d*\.\d{3,}$|e-\d+$/.test(typed)) return 'must have at most two decimals';
  return /^\d{19,}|e\+\d+$/.test(typed) ? 'is too large' : 'must be a plain decimal, such as 10 or "10.50"';
}

function amountBetween(least: Cents, most: Cents) {
  return z.union([z.string(), z.number()], required('a string or a number')).transform((input, context): Cents => {
    const cents = parseCents(input);
    if (cents !== undefined && cents >= least && cents <= most) return cents;
    const bound = cents !== undefined && cents < least ? `least ${formatCents(least)}` : `most ${formatCents(most)}`;
    const message = cents === undefined ? whyNotAmount(input) : `must be at ${bound}`;
    context.issues.push({ code: 'custom', input, message });
    return z.NEVER;
  });
}

export const amount = amountBetween(1n, limits.maxTransferCents).meta({ examples: ['10.50'] });
export const openingBalance = amountBetween(0n, limits.maxOpeningCents).meta({ examples: ['100.00'] });

/** An amount in a response: a string with two decimals. */
export const money = z.string().meta({ description: 'Two decimals', examples: ['90.00'] });

export const key = text.regex(keyPattern, `must be ${keyRule}`);

export const keyHeader = text.transform(fromKeyHeader).pipe(key);

const idRule = `1 to ${limits.maxIdLength} letters, digits or _ . @ -, starting with a letter or digit`;
const idPattern = `[A-Za-z0-9][\\w.@-]{0,${limits.maxIdLength - 1}}`;

/** An id that a customer's account may have. */
export const newAccountId = text.regex(new RegExp(`^${idPattern}$`), `must be ${idRule}`);

/** The id of any account: a customer's, or one that the protocol keeps for itself, such as `A:income`. */
export const accountId = text.regex(new RegExp(`^${idPattern}(?::[a-z]{1,16})?$`), `must be ${idRule}`);

/** A node's id becomes part of its database's name, so the id must be short and plain. */
export const nodeId = text.regex(
  /^[A-Za-z][A-Za-z0-9_-]{0,23}$/,
  'must be 1 to 24 letters, digits, _ or -, starting with a letter',
);

export const memo = text
  // PostgreSQL cannot store NUL, and would store every lone surrogate as the same character.
  .refine((typed) => !/[\0\p{Surrogate}]/u.test(typed), 'must be well-formed text with no NUL')
  .refine(
    (typed) => typed.length <= 2 * limits.maxMemoLength && [...typed].length <= limits.maxMemoLength,
    `must be at most ${limits.maxMemoLength} characters`,
  );

function wholeNumber(least: number, most: number, rule = `from ${least} to ${most}`) {
  const message = `must be a whole number ${rule}`;
  return z.coerce.number(message).int({ error: message, abort: true }).min(least, message).max(most, message);
}

export const pageLimit = wholeNumber(1, limits.maxStatementPage).default(100);

/** The query parameters for paging through a list whose items are numbered. */
export const pageByPosition = {
  limit: pageLimit,
  order: z
    .enum(['oldest', 'newest'], 'must be oldest or newest')
    .default('oldest')
    .meta({ description: 'Which come first' }),
  after: wholeNumber(0, Number.MAX_SAFE_INTEGER, 'from 0 up')
    .optional()
    .meta({ description: "The last page's `next`" }),
};

export const nextPosition = z
  .number()
  .nullable()
  .meta({ description: 'Pass as `after` for the next page. Null on the last' });
