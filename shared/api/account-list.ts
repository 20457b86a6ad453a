import { z } from 'zod';
import { limits } from '../model/limits.ts';
import { accountView } from './accounts.ts';
import { accountId, money, nodeId } from './fields.ts';

export const accountListQuery = z.object({
  limit: z.coerce.number('must be a number').int().min(1).max(limits.maxStatementPage).default(100),
  after: accountId.optional().meta({ description: "The last page's `next`" }),
  bank: nodeId.optional(),
  internal: z.stringbool().default(false).meta({ description: 'Also list holding, income and cash accounts' }),
});

export const accountListView = z.object({
  accounts: z.array(
    z.object({
      ...accountView.shape,
      balance: money.nullable().meta({ description: "Null if its bank's database is down or has yet to open it" }),
      opening: money,
      internal: z.boolean(),
    }),
  ),
  next: z.string().nullable().meta({ description: 'Pass as `after` for the next page. Null on the last' }),
});

export type AccountListQuery = Partial<z.output<typeof accountListQuery>>;
export type AccountListView = z.infer<typeof accountListView>;
