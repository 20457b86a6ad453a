import { nodeRoutes } from '../../../shared/api/routes.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { Books } from '../../../shared/model/books.ts';
import { Unavailable } from '../../../shared/model/errors.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { type Withdrawal, withdrawalReference } from '../../../shared/model/records.ts';
import { waitLimitMs } from '../../../shared/protocol/atm/withdraw.ts';
import type { RunningNode } from '../running-node.ts';
import { recorded } from './rejections.ts';

/**
 * How much longer than the ATM's time-out a caller waits, so that the transaction which decides the withdrawal can
 * commit.
 */
const decisionGraceMs = 5_000;

export function addWithdrawalRoute(server: Server, node: RunningNode): void {
  server.route({
    ...nodeRoutes.withdraw,
    async handler({ params, headers, body }, reply) {
      if (params.id !== node.memory.id) throw new ProblemError(404, 'unknown-atm', `This is ${node.memory.id}.`);
      const [outcome] = await node.withdraw.call([{ id: headers['idempotency-key'], ...body }]);
      const { record, replayed } = await recorded(node, outcome);
      const { id, status, mode, reason, account, amount } = await decided(node, record);
      if (status !== 'dispensed' && status !== 'declined') {
        throw new Unavailable('The withdrawal has not been decided yet. Ask again with the same key.');
      }
      if (replayed) reply.header('idempotent-replayed', 'true');
      return { id, status, mode, reason: reason ?? undefined, account, amount: formatCents(amount) };
    },
  });
}

async function decided(node: RunningNode, withdrawal: Withdrawal): Promise<Withdrawal> {
  if (withdrawal.status !== 'asking') return withdrawal;
  const current = (books: Books): Withdrawal => books.findWithdrawal(withdrawal) ?? withdrawal;
  const books = await node.watchers.until(
    { withdrawals: [withdrawalReference(withdrawal)] },
    (now) => current(now).status !== 'asking',
    waitLimitMs(node.memory) + decisionGraceMs,
  );
  return current(books);
}
