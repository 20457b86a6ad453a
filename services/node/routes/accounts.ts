import { nodeRoutes } from '../../../shared/api/routes.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { formatCents } from '../../../shared/model/money.ts';
import type { AccountId } from '../../../shared/model/network.ts';
import type { Account } from '../../../shared/model/records.ts';
import { readStatement } from '../../../shared/runtime/postgres/accounts.ts';
import type { RunningNode } from '../running-node.ts';

export function addAccountRoutes(server: Server, node: RunningNode): void {
  async function readAccount(id: AccountId): Promise<Account> {
    const account = (await node.interpreter.read({ accounts: [id] })).findAccount(id);
    if (!account) throw new ProblemError(404, 'unknown-account', `${node.memory.id} holds no account ${id}.`);
    return account;
  }

  server.route({
    ...nodeRoutes.getAccount,
    async handler({ params }) {
      const { id, balance, overdraft, closed } = await readAccount(params.id);
      return { id, bank: node.memory.id, balance: formatCents(balance), overdraft, closed };
    },
  });

  server.route({
    ...nodeRoutes.getStatement,
    async handler({ params, query }) {
      const { id, opening } = await readAccount(params.id);
      // One more than the page shows whether another follows.
      const loaded = await readStatement(node.database.query, id, { ...query, limit: query.limit + 1 });
      const entries = loaded.slice(0, query.limit).map(({ position, at, kind, reference, amount, balance }) => ({
        position,
        at: at.toISOString(),
        kind,
        reference,
        amount: formatCents(amount),
        balance: formatCents(balance),
      }));
      const next = loaded.length > query.limit ? (entries.at(-1)?.position ?? null) : null;
      return { account: id, opening: formatCents(opening), entries, next };
    },
  });
}
