import { z } from 'zod';
import * as fields from '../api/fields.ts';
import { didYouMean, noSuch } from '../api/suggest.ts';
import { formatCents } from '../model/money.ts';
import { readTypedAmount } from './typed-amount.ts';

// Schemas for the values of a YAML file, where every scalar arrives as the text that was typed.

const expected = (what: string, input: unknown): string => (input === undefined ? 'is required' : `must be ${what}`);

export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? noSuch('key', issue.keys[0] ?? '', keys)
        : `must be a mapping with keys among ${keys.join(', ')}`,
  });
}

/** A list schema that stops at the first bad item. `z.array` would report every one, and there may be a million. */
export function list<Item>(item: z.ZodType<Item>, least = 0, most = Number.POSITIVE_INFINITY): z.ZodType<Item[]> {
  return z.unknown().transform((typed, context) => {
    if (!Array.isArray(typed)) return mistake(context, expected('a list', typed));
    if (typed.length < least) return mistake(context, 'must not be empty');
    if (typed.length > most) return mistake(context, `must hold at most ${most} items`);
    const items: Item[] = [];
    for (const one of typed) {
      const result = item.safeParse(one);
      if (!result.success) {
        const issues = result.error.issues.map((issue) => ({ ...issue, path: [items.length, ...issue.path] }));
        context.issues.push(...(issues as z.core.$ZodRawIssue[]));
        break;
      }
      items.push(result.data);
    }
    return items;
  });
}

/** A list that counts as empty if its key is left out of the file, or has nothing under it. */
export function listOrNone<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return list(item)
    .nullish()
    .transform((items) => items ?? []);
}

export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return fields.text.transform((typed, context) => {
    const word = words.find((known) => known === typed.toLowerCase());
    const suggestion = didYouMean(typed, words);
    return word ?? mistake(context, `must be one of ${words.join(', ')}${suggestion && `.${suggestion}`}`);
  });
}

export const flag = z.stringbool({
  truthy: ['true', 'yes', 'on'],
  falsy: ['false', 'no', 'off'],
  error: 'must be true or false',
});

export const signedAmount = z
  .string({ error: ({ input }) => expected('an amount', input) })
  .transform((typed, context) => {
    const reading = readTypedAmount(typed);
    return 'cents' in reading ? reading.cents : mistake(context, reading.problem);
  });

// Rewrites a typed amount, such as `$1,000`, as a plain decimal, so that the API's own schemas can check its bounds.
const plainAmount = signedAmount.transform((cents): string | number => formatCents(cents));
export const amount = plainAmount.pipe(fields.amount);
export const balance = plainAmount.pipe(fields.openingBalance);

export const count = fields.text.regex(/^\d{1,15}$/, 'must be a whole number').transform(Number);

/** A duration in milliseconds, from text in seconds (`2`, `0.5`, `2s`) or in milliseconds (`500ms`). */
export function durationMs(leastMs: number, mostSeconds: number): z.ZodType<number> {
  return fields.text.transform((typed, context) => {
    const [, number, unit] = /^(\d{1,9}(?:\.\d+)?|\.\d+) ?(ms|s|secs?|seconds?)?$/.exec(typed) ?? [];
    const ms = Math.round(Number(number) * (unit === 'ms' ? 1 : 1000));
    if (ms >= leastMs && ms <= mostSeconds * 1000) return ms;
    return mistake(context, `must be a number of seconds from ${leastMs / 1000} to ${mostSeconds}`);
  });
}

export function mistake(context: z.core.ParsePayload, message: string): never {
  context.issues.push({ code: 'custom', input: context.value, message });
  return z.NEVER;
}
