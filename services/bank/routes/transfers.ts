import { z } from 'zod';
import { nodeRoutes } from '../../../shared/api/routes.ts';
import { type BatchView, batchItem, type TransferView, viewOfTransfer } from '../../../shared/api/transfers.ts';
import { bodyBudget } from '../../../shared/http/body-budget.ts';
import { describeIssues, ProblemError, problemOf } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { Books } from '../../../shared/model/books.ts';
import { limits } from '../../../shared/model/limits.ts';
import type { Transfer } from '../../../shared/model/records.ts';
import type { Outcome } from '../../../shared/model/requests.ts';
import { firstStatusOf, statusOf } from '../../../shared/protocol/status.ts';
import type { RunningNode } from '../running-node.ts';
import { httpStatusOf, recorded } from './rejections.ts';

const compiledItem = z.compile(batchItem);

type BatchResult = BatchView['results'][number];

export function addTransferRoutes(server: Server, node: RunningNode): void {
  server.route({
    ...nodeRoutes.submitTransfer,
    async handler({ headers, body }, reply) {
      const { from, to, amount, route, memo } = body;
      const [outcome] = await node.submit.call([{ id: headers['idempotency-key'], from, to, amount, route, memo }]);
      const { record, replayed } = await recorded(node, outcome);
      if (replayed) reply.header('idempotent-replayed', 'true');
      reply.code(202);
      return viewOfTransfer(record, firstStatusOf(record));
    },
  });

  server.route({
    ...nodeRoutes.submitBatch,
    bodyLimit: limits.maxBatchBodyBytes,
    // Check for room before the body is read, so that under overload no time goes on batches that will be refused.
    onRequest: [async () => node.submit.checkRoom(), bodyBudget(limits.maxOpenBatchBytes)],
    async handler({ body }, reply) {
      const parsed = body.transfers.map((item) => compiledItem.safeParse(item));
      const outcomes = await node.submit.call(parsed.filter((item) => item.success).map((item) => item.data));
      let next = 0;
      const results = parsed.map(({ data, error }, index): BatchResult => {
        if (data) return resultOf(data.id, outcomes[next++] as Outcome<Transfer>);
        const id = (body.transfers[index] as { id?: unknown } | null)?.id;
        const detail = describeIssues(error, batchItem, 'A transfer');
        const shownId = typeof id === 'string' && id.length <= limits.maxKeyLength ? id : null;
        return { id: shownId, error: problemOf(400, 'invalid-request', detail) };
      });
      reply.code(202);
      return { results };
    },
  });

  server.route({
    ...nodeRoutes.getTransfer,
    async handler({ params: { id }, query, socket }) {
      const view = (books: Books): TransferView | undefined => {
        const transfer = books.findTransfer(id);
        return transfer && viewOfTransfer(transfer, statusOf(books, transfer));
      };
      const waitMs = Math.min(query.wait, limits.maxWaitSeconds) * 1000;
      if (waitMs > 0) node.watchers.checkRoom();
      const final = (books: Books): boolean => socket.destroyed || view(books)?.status !== 'pending';
      const found = view(await node.watchers.until({ transfers: [id], steps: [id] }, final, waitMs));
      if (!found) throw new ProblemError(404, 'unknown-transfer', `There is no transfer ${id}.`);
      return found;
    },
  });
}

function resultOf(id: string, outcome: Outcome<Transfer>): BatchResult {
  if ('rejected' in outcome) return { id, error: problemOf(httpStatusOf(outcome), outcome.rejected, outcome.detail) };
  const { status, reason } = firstStatusOf(outcome.record);
  return { id, status, reason: reason ?? undefined, replayed: outcome.replayed || undefined };
}
