import { z } from 'zod';
import { isForWithdrawal, type Transfer } from '../model/records.ts';
import {
  accountId,
  money,
  newAccountId,
  nextPosition,
  nodeId,
  openingBalance,
  pageByPosition,
  pageLimit,
} from './fields.ts';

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

export const accountListQuery = z.strictObject({
  limit: pageLimit,
  after: accountId.optional().meta({ description: "The last page's `next`" }),
  bank: nodeId.optional(),
  internal: z
    .stringbool('must be true or false')
    .default(false)
    .meta({ description: 'Also list holding, income and cash accounts' }),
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

export const statementQuery = z.strictObject(pageByPosition);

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
      counterparty: z.string().optional().meta({ description: "A transfer's other account, or a withdrawal's ATM" }),
      memo: z.string().optional(),
    }),
  ),
  next: nextPosition,
});

export type AccountBody = z.input<typeof accountBody>;
export type AccountView = z.infer<typeof accountView>;
export type StatementQuery = Partial<z.output<typeof statementQuery>>;
export type StatementView = z.infer<typeof statementView>;
export type AccountListQuery = Partial<z.output<typeof accountListQuery>>;
export type AccountListView = z.infer<typeof accountListView>;

/** Adds the other account and the memo to each entry, from the clearing bank's records of the transfers. */
export function withCounterparties(statement: StatementView, transfers: readonly Transfer[]): StatementView {
  const byId = new Map(transfers.map((transfer) => [transfer.id, transfer]));
  const entries = statement.entries.map((entry) => {
    if (isForWithdrawal(entry)) return { ...entry, counterparty: entry.reference.split('/')[0] };
    const transfer = byId.get(entry.reference);
    if (!transfer) return entry;
    const { from, to, memo } = transfer;
    return { ...entry, counterparty: statement.account === to ? from : to, memo: memo ?? undefined };
  });
  return { ...statement, entries };
}
