import { z } from 'zod';

// The messages between the grader and the student's sandbox. They travel as JSON text, so the two never share an
// object.

/** The shape of the `books` that the student's code is given. */
export interface BooksOutline {
  readonly values: Readonly<Record<string, unknown>>;
  readonly methods: readonly string[];
}

export type GuestOrder =
  | { readonly type: 'start'; readonly name: string; readonly args: readonly unknown[] }
  | { readonly type: 'decide'; readonly books: BooksOutline }
  | { readonly type: 'resume'; readonly value?: unknown }
  /** The database has failed the effect that the handler waits for. */
  | { readonly type: 'fail' }
  | { readonly type: 'rule'; readonly name: string; readonly args: readonly unknown[]; readonly books: BooksOutline };

export const questionSchema = z.object({ method: z.string(), args: z.array(z.unknown()) });
export type Question = z.infer<typeof questionSchema>;

/** Answers a call on the books, with `{value}` or `{mistake}` as text. */
export type Ask = (question: Question) => string;

const common = { printed: z.array(z.string()) };

export const reportSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('done'), value: z.unknown().optional(), stack: z.string().default(''), ...common }),
  z.object({
    type: z.literal('effect'),
    name: z.string(),
    args: z.array(z.unknown()),
    stack: z.string(),
    /** An earlier effect that lacks its `yield*`. */
    forgotten: z.object({ message: z.string(), stack: z.string() }).optional(),
    ...common,
  }),
  // The function given to `transact` or `read` threw, or the handler did after a rollback or a failure of the database.
  z.object({ type: z.literal('aborted'), thrown: z.string().optional(), ...common }),
  z.object({ type: z.literal('error'), name: z.string(), message: z.string(), stack: z.string(), ...common }),
]);

/** Where the student's code stopped after one turn. */
export type GuestReport = z.infer<typeof reportSchema>;

export function encode(value: unknown): string {
  return JSON.stringify(value, (_, field) => (typeof field === 'bigint' ? { $bigint: String(field) } : field));
}

export function decode(text: string): unknown {
  return JSON.parse(text, (_, field) => (/^-?\d{1,30}$/.test(field?.$bigint) ? BigInt(field.$bigint) : field));
}
