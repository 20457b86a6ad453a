import type { TimelineView } from '../../../shared/api/timeline.ts';
import { viewOfTransfer } from '../../../shared/api/transfers.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import { Books } from '../../../shared/model/books.ts';
import type { Network } from '../../../shared/model/network.ts';
import { standing } from '../../../shared/protocol/rules/status.ts';
import { load } from '../../../shared/runtime/postgres/load.ts';
import type { NodeDatabases } from '../databases.ts';
import { Tracer } from './tracer.ts';

/** The status is read first, so a transfer that is final has all its steps. */
export async function readTimeline(network: Network, databases: NodeDatabases, id: string): Promise<TimelineView> {
  const needs = { transfers: [id], steps: [id] };
  const rows = await databases.read(network.clearing, (database) => load(database.query, needs));
  const books = new Books({ network, id: network.clearing }, rows);
  const transfer = books.findTransfer(id);
  if (!transfer) throw new ProblemError(404, 'unknown-transfer', `There is no transfer ${id}.`);
  const view = viewOfTransfer(transfer, standing(books, transfer));
  return { transfer: view, ...(await new Tracer(network, databases, transfer).trace()) };
}
