import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { noSuch } from '../../../shared/api/suggest.ts';
import type { NetworkControl } from '../../../shared/control/network-control.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { type NodeId, nodesOf } from '../../../shared/model/network.ts';
import { Database } from '../../../shared/runtime/postgres/database.ts';
import { PostgresStore, storeSettings } from '../../../shared/runtime/postgres/postgres-store.ts';
import type { ConsoleContext } from '../context.ts';
import { Rebuild } from '../rebuild.ts';

/** The one route at which the console writes to a node's database. */
export function addRebuildRoute(server: Server, { control, nodes }: ConsoleContext): void {
  const { definition } = control;
  let latest: Promise<unknown> = Promise.resolve();
  server.route({
    ...consoleRoutes.rebuildBank,
    async handler({ params: { id } }) {
      if (!nodesOf(definition).includes(id))
        throw new ProblemError(404, 'unknown-bank', noSuch('bank', id, definition.banks));
      try {
        if (id === definition.clearing || !definition.banks.includes(id)) {
          throw new UsageError(
            `${id} takes requests from outside, so no other node holds what it would take to rebuild it.`,
          );
        }
        const rebuilding = latest.then(() => rebuild(control, id)).finally(() => nodes.distrust());
        latest = rebuilding.catch(() => {});
        return { ok: true as const, bank: id, replayed: await rebuilding };
      } catch (error) {
        throw error instanceof UsageError ? new ProblemError(409, 'cannot-rebuild', error.message) : error;
      }
    },
  });
}

async function rebuild(control: NetworkControl, bank: NodeId): Promise<number> {
  const { definition, databaseUrls, embedded } = control;
  const open = (node: NodeId): Database =>
    new Database({ url: String(databaseUrls.get(node)), embedded, settings: storeSettings });
  const [own, clearing] = [open(bank), open(definition.clearing)];
  // A start migrates an old backup, and makes the database afresh if there is no backup at all.
  await control.inject({ type: 'start', node: bank });
  await control.inject({ type: 'stop', node: bank });
  try {
    return await new Rebuild(definition, bank, (node) => new PostgresStore(node === bank ? own : clearing)).run();
  } finally {
    await Promise.all([own.close(), clearing.close(), control.inject({ type: 'start', node: bank })]);
  }
}
