import { withCounterparties } from '../../../shared/api/accounts.ts';
import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { noSuch } from '../../../shared/api/suggest.ts';
import { transferTimeline, withdrawalTimelines } from '../../../shared/history/timeline.ts';
import { addAccountRoutes } from '../../../shared/http/account-routes.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { nodesOf } from '../../../shared/model/network.ts';
import { withdrawalReference } from '../../../shared/model/records.ts';
import { load } from '../../../shared/postgres/load.ts';
import { confirmTransfers } from '../confirm-transfers.ts';
import type { ConsoleContext } from '../context.ts';
import { blankIfUnreachable } from '../databases.ts';
import { listTransfers } from '../transfer-list.ts';

/** The routes that read the databases directly, and so work even while the nodes' processes are down. */
export function addLedgerRoutes(server: Server, context: ConsoleContext): void {
  const { control, databases, directory } = context;
  addAccountRoutes(server, {
    bankOf: (account) => directory.bankOf(account),
    read: (bank, work) => databases.read(bank, ({ query }) => work(query)),
    // Only the clearing bank knows a transfer's memo. While its database is down, the statement goes without.
    async complete(statement) {
      const transfers = statement.entries.map(({ reference }) => reference);
      const reading = databases.read(control.definition.clearing, ({ query }) => load(query, { transfers }));
      return withCounterparties(statement, (await reading.catch(blankIfUnreachable))?.transfers ?? []);
    },
  });

  server.route({
    ...consoleRoutes.listTransfers,
    async handler({ query }) {
      // `bankOf` throws a 404 for an unknown account, which would otherwise look like an account with no transfers.
      if (query.account) await directory.bankOf(query.account);
      return listTransfers(context, query);
    },
  });

  server.route({
    ...consoleRoutes.getTimeline,
    async handler({ params: { id } }) {
      const timeline = await transferTimeline(control.definition, databases.histories, id, blankIfUnreachable);
      if (!timeline) throw new ProblemError(404, 'unknown-transfer', `There is no transfer ${id}.`);
      if (!control.replacedHandlers) return timeline;
      const [transfer = timeline.transfer] = await confirmTransfers(context, [timeline.transfer]);
      return { ...timeline, transfer };
    },
  });

  server.route({
    ...consoleRoutes.getWithdrawalTimeline,
    async handler({ params: { id } }) {
      const found = await withdrawalTimelines(control.definition, databases.histories, id, blankIfUnreachable);
      if (!found[0]) throw new ProblemError(404, 'unknown-withdrawal', `There is no withdrawal ${id}.`);
      if (found.length === 1) return found[0];
      const names = found.map(({ withdrawal }) => withdrawalReference(withdrawal)).join(' or ');
      throw new ProblemError(409, 'ambiguous-key', `Several ATMs have used the key ${id}. Ask for ${names}.`);
    },
  });

  server.route({
    ...consoleRoutes.listAccounts,
    async handler({ query }) {
      const known = nodesOf(control.definition);
      if (query.bank && !known.includes(query.bank)) {
        throw new ProblemError(422, 'unknown-bank', noSuch('bank', query.bank, known));
      }
      return directory.list(query);
    },
  });
}
