import type { RecentTransfer } from '../../../shared/api/live.ts';
import type { ConsoleContext } from '../context.ts';
import { listTransfers } from '../transfer-list.ts';

/** Newest first. */
export async function readRecentTransfers(
  { control, databases }: ConsoleContext,
  count: number,
): Promise<RecentTransfer[]> {
  const { transfers } = await listTransfers(control.definition, databases, { order: 'newest', limit: count });
  return transfers.map(({ id, from, to, amount }) => ({ id, from, to, amount }));
}
