import { setTimeout as sleep } from 'node:timers/promises';
import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { noSuch } from '../../../shared/api/suggest.ts';
import type { NetworkControl } from '../../../shared/control/network-control.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { type NodeId, nodesOf } from '../../../shared/model/network.ts';
import { Database } from '../../../shared/postgres/database.ts';
import { PostgresStore, storeSettings } from '../../../shared/postgres/postgres-store.ts';
import type { ConsoleContext } from '../context.ts';
import { Rebuild } from '../rebuild.ts';
import type { StateReader } from '../state/state-reader.ts';

/** Time for the rebuilt bank to reach the broker, and to exchange a few packets with the clearing bank. */
const resumeWithinMs = 15_000;

/** The one route at which the console writes to a node's database. */
export function addRebuildRoute(server: Server, { control, nodes, state }: ConsoleContext): void {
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
        const replayed = await rebuilding;
        await untilResumed(state, definition.clearing, id);
        return { ok: true as const, bank: id, replayed };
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
  // Start the bank once, because its start-up migrates an old backup, or creates the database if there is none.
  for (const type of ['stop', 'start', 'stop'] as const) await control.inject({ type, node: bank });
  try {
    return await new Rebuild(definition, bank, (node) => new PostgresStore(node === bank ? own : clearing)).run();
  } finally {
    await Promise.all([own.close(), clearing.close(), control.inject({ type: 'start', node: bank })]);
  }
}

/** Waits until the bank's queues run again, which they do once it and the clearing bank find that their data agree. */
async function untilResumed(state: StateReader, clearing: NodeId, bank: NodeId): Promise<void> {
  const deadlineMs = performance.now() + resumeWithinMs;
  for (;;) {
    const { nodes, queues } = await state.read();
    const halted = queues.find(({ from, to, halted }) => halted && (from === bank || to === bank))?.halted;
    const ends = nodes.filter(({ id }) => id === bank || id === clearing);
    if (!halted && ends.every(({ database }) => database.up)) return;
    const absent = ends.find(({ state, cut }) => cut || state === 'paused' || state === 'stopped');
    if (absent || performance.now() > deadlineMs) {
      const nextStep = absent
        ? `${absent.id} is ${absent.cut ? 'cut off' : absent.state}. Run "queuebank repair", and the link resumes by itself.`
        : 'It resumes once the two banks hear from each other. Run "queuebank status" to see what keeps them apart.';
      throw new ProblemError(409, 'still-halted', `${bank} is rebuilt, but its link is still halted. ${nextStep}`);
    }
    await sleep(50);
  }
}
