import { z } from 'zod';
import { accountId, amount, money, nodeId, text } from './fields.ts';

export const atmMode = z.enum(['normal', 'partition']);

export const atmParams = z.object({ id: nodeId });

export const withdrawalParams = z.object({
  id: text.regex(/^[ -~]{1,280}$/, 'must be a key, or ATM/key').meta({ description: 'Its key, or `ATM/key`' }),
});

export const withdrawalBody = z.strictObject({ account: accountId, amount });

export const withdrawalView = z.object({
  id: z.string(),
  status: z.enum(['dispensed', 'declined']),
  mode: atmMode,
  reason: z
    .enum(['insufficient-funds', 'account-closed', 'no-overdraft', 'offline-limit', 'restarted', 'link-halted'])
    .optional(),
  account: z.string(),
  amount: money,
});

export type WithdrawalBody = z.input<typeof withdrawalBody>;
export type WithdrawalView = z.infer<typeof withdrawalView>;
