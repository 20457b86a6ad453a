import type { StatementView } from '../api/accounts.ts';
import { nodeRoutes } from '../api/routes.ts';
import { formatCents } from '../model/money.ts';
import type { AccountId, NodeId } from '../model/network.ts';
import type { Account } from '../model/records.ts';
import { readStatement } from '../postgres/accounts.ts';
import type { Query } from '../postgres/database.ts';
import { load } from '../postgres/load.ts';
import { ProblemError } from './problems.ts';
import type { Server } from './server.ts';

export interface AccountReader {
  bankOf(account: AccountId): NodeId | Promise<NodeId>;
  read<Result>(bank: NodeId, work: (query: Query) => Promise<Result>): Promise<Result>;
  /** Adds each entry's other account and memo, which only the clearing bank knows. */
  complete?(statement: StatementView): Promise<StatementView>;
}

/** These routes need only a bank's database, so the console can serve them even while the bank's process is down. */
export function addAccountRoutes(server: Server, ledgers: AccountReader): void {
  async function readAccount(id: AccountId): Promise<Account & { bank: NodeId }> {
    const bank = await ledgers.bankOf(id);
    const [account] = (await ledgers.read(bank, (query) => load(query, { accounts: [id] }))).accounts;
    if (!account) throw new ProblemError(404, 'unknown-account', `${bank} holds no account ${id}.`);
    return { ...account, bank };
  }

  server.route({
    ...nodeRoutes.getAccount,
    async handler({ params }) {
      const { id, bank, balance, overdraft, closed } = await readAccount(params.id);
      return { id, bank, balance: formatCents(balance), overdraft, closed };
    },
  });

  server.route({
    ...nodeRoutes.getStatement,
    async handler({ params, query }) {
      const { id, bank, opening } = await readAccount(params.id);
      // One row more than a page is read, to find out whether there is a next page.
      const loaded = await ledgers.read(bank, (run) => readStatement(run, id, { ...query, limit: query.limit + 1 }));
      const entries = loaded.slice(0, query.limit).map(({ position, at, kind, reference, amount, balance }) => ({
        position,
        at: at.toISOString(),
        kind,
        reference,
        amount: formatCents(amount),
        balance: formatCents(balance),
      }));
      const next = loaded.length > query.limit ? (entries.at(-1)?.position ?? null) : null;
      const statement = { account: id, opening: formatCents(opening), entries, next };
      return ledgers.complete?.(statement) ?? statement;
    },
  });
}
