import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { noSuch } from '../../../shared/api/suggest.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { nodesOf } from '../../../shared/model/network.ts';
import type { ConsoleContext } from '../context.ts';
import { readTimeline } from '../timeline/timeline.ts';
import { listTransfers } from '../transfer-list.ts';

/** Questions that span several databases, so no one node could answer them. */
export function addLedgerRoutes(server: Server, { control, databases, directory }: ConsoleContext): void {
  server.route({
    ...consoleRoutes.listTransfers,
    async handler({ query }) {
      // A mistyped account must not look like one with no transfers.
      if (query.account) await directory.bankOf(query.account);
      return listTransfers(control.definition, databases, query);
    },
  });

  server.route({
    ...consoleRoutes.getTimeline,
    handler: ({ params }) => readTimeline(control.definition, databases, params.id),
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
