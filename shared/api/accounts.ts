import { z } from 'zod';
import { limits } from '../model/limits.ts';
import { accountId, money, newAccountId, nodeId, openingBalance } from './fields.ts';

export const accountParams = z.object({ id: accountId });

export const accountBody = z.strictObject({
  id: newAccountId,
  bank: nodeId,
  balance: openingBalance,
  overdraft: z.boolean('must be true or false').default(false),
});

export const accountView = z.object({
  id: z.string(),
  bank: z.string(),
  balance: money,
  overdraft: z.boolean(),
  closed: z.boolean(),
});

export const statementQuery = z.object({
  limit: z.coerce.number('must be a number').int().min(1).max(limits.maxStatementPage).default(100),
  order: z.enum(['oldest', 'newest']).default('oldest').meta({ description: 'Which entries come first' }),
  after: z.coerce.number('must be a number').int().min(0).optional().meta({ description: "The last page's `next`" }),
});

export const statementView = z.object({
  account: z.string(),
  opening: money,
  entries: z.array(
    z.object({
      position: z.number(),
      at: z.string(),
      kind: z.string(),
      reference: z.string().meta({ description: "A transfer's id, or a withdrawal's `ATM/key`" }),
      amount: money,
      balance: money,
    }),
  ),
  next: z.number().nullable().meta({ description: 'Pass as `after` for the next page. Null on the last' }),
});

export type AccountBody = z.input<typeof accountBody>;
export type AccountView = z.infer<typeof accountView>;
export type StatementQuery = Partial<z.output<typeof statementQuery>>;
export type StatementView = z.infer<typeof statementView>;
