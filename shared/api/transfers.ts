import { z } from 'zod';
import { limits } from '../model/limits.ts';
import { formatCents } from '../model/money.ts';
import type { StatusAndReason, Transfer } from '../model/records.ts';
import { accountId, amount, key, keyHeader, memo, money, nextPosition, pageByPosition } from './fields.ts';
import { problem } from './problem.ts';

export const route = z.enum(['local', 'direct', 'holding'], 'must be direct or holding');
export const transferStatus = z.enum(
  ['pending', 'settled', 'refused', 'returned'],
  'must be pending, settled, refused or returned',
);
const reason = z.enum(['insufficient-funds', 'payer-closed', 'payee-closed']).optional();

export const keyHeaders = z.object({ 'idempotency-key': keyHeader });

export const transferBody = z.strictObject({
  from: accountId,
  to: accountId,
  amount,
  route: route.optional(),
  memo: memo.optional(),
});

export const batchItem = z.strictObject({ id: key, ...transferBody.shape });

/** The route validates each item separately, so that one bad transfer does not fail the rest of the batch. */
export const batchBody = z.strictObject({
  transfers: z
    .array(z.unknown().meta({ description: 'A transfer, with its key as `id`' }), 'must be a list')
    .max(limits.maxBatchTransfers, `must hold at most ${limits.maxBatchTransfers} transfers`),
});

export const transferParams = z.object({ id: key });

export const waitQuery = z.strictObject({
  wait: z.coerce
    .number('must be a number of seconds')
    .min(0, 'must not be negative')
    .default(0)
    .meta({ description: `Seconds to wait for a final status. More than ${limits.maxWaitSeconds} counts as that` }),
});

export const transferView = z.object({
  id: z.string(),
  status: transferStatus,
  route,
  reason,
  from: z.string(),
  to: z.string(),
  amount: money,
  memo: z.string().optional(),
});

export const transferListQuery = z.strictObject({
  status: transferStatus.optional(),
  account: accountId.optional().meta({ description: 'The payer or the payee' }),
  ...pageByPosition,
});

export const transferListView = z.object({
  transfers: z.array(
    z.object({
      ...transferView.shape,
      position: z.number(),
      at: z.string().meta({ description: 'When the clearing bank accepted it' }),
    }),
  ),
  next: nextPosition,
});

export const batchView = z.object({
  results: z.array(
    z.union([
      z.object({ id: z.string(), status: transferStatus, reason, replayed: z.literal(true).optional() }),
      z.object({ id: z.string().nullable(), error: problem }),
    ]),
  ),
});

export type TransferBody = z.input<typeof transferBody>;
export type BatchItem = z.input<typeof batchItem>;
export type TransferView = z.infer<typeof transferView>;
export type TransferListQuery = Partial<z.output<typeof transferListQuery>>;
export type TransferListView = z.infer<typeof transferListView>;
export type BatchView = z.infer<typeof batchView>;

export function viewOfTransfer(
  { id, route, from, to, amount, memo }: Transfer,
  { status, reason }: StatusAndReason,
): TransferView {
  return {
    id,
    status,
    route,
    reason: reason ?? undefined,
    from,
    to,
    amount: formatCents(amount),
    memo: memo ?? undefined,
  };
}
