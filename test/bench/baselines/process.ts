import { nodeRoutes } from '../../../shared/api/routes.ts';
import { createServer } from '../../../shared/http/server.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { createLogger } from '../../../shared/runtime/logger.ts';
import { textbookReceiver, textbookSender } from './textbook-outbox.ts';
import { twoPhaseCommit } from './two-phase-commit.ts';

// One process of a baseline. Its HTTP server, route and validation are queuebank's own.

async function serve({ transfer }) {
  const server = createServer({ host: '127.0.0.1', log: createLogger('baseline', 'error', 2) });
  server.route({
    ...nodeRoutes.submitTransfer,
    async handler({ headers, body: { from, to, amount } }, reply) {
      const id = headers['idempotency-key'];
      await transfer({ id, from, to, amount });
      reply.code(202);
      return { id, status: 'pending', route: 'direct', from, to, amount: formatCents(amount) };
    },
  });
  return server.listen({ host: '127.0.0.1', port: 0 });
}

process.once('disconnect', () => process.exit());
process.once('message', async ({ role, postgresUrl, redisUrl }) => {
  if (role === 'twophase') process.send({ url: await serve(twoPhaseCommit(postgresUrl)) });
  else if (role === 'textbook') process.send({ url: await serve(textbookSender(postgresUrl, redisUrl)) });
  else process.send({ ready: !!(await textbookReceiver(postgresUrl, redisUrl, role)) });
});
