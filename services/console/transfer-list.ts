import { type TransferListView, viewOfTransfer } from '../../shared/api/transfers.ts';
import type { NetworkControl } from '../../shared/control/network-control.ts';
import { Books } from '../../shared/model/books.ts';
import { statusOf } from '../../shared/protocol/rules/status.ts';
import type { Query } from '../../shared/runtime/postgres/database.ts';
import { load } from '../../shared/runtime/postgres/load.ts';
import { findTransfers, type TransferSearch } from '../../shared/runtime/postgres/transfers.ts';
import type { NodeDatabases } from './databases.ts';

/** Reads the clearing bank's database, so it answers while that bank is down. */
export function listTransfers(
  control: NetworkControl,
  databases: NodeDatabases,
  search: TransferSearch,
): Promise<TransferListView> {
  const { clearing } = control.definition;
  return databases.read(clearing, (database) => database.snapshot((query) => fillPage(control, query, search)));
}

async function fillPage(
  { definition: network, replacedHandlers = false }: NetworkControl,
  query: Query,
  search: TransferSearch,
): Promise<TransferListView> {
  // One more than the page shows whether another follows.
  const found = await findTransfers(query, { ...search, limit: search.limit + 1 }, replacedHandlers);
  const page = found.slice(0, search.limit);
  const ids = page.map(({ id }) => id);
  const books = new Books({ network, id: network.clearing }, await load(query, { transfers: ids, steps: ids }));
  const transfers = page.flatMap(({ id, position, at }) => {
    const transfer = books.findTransfer(id);
    return transfer ? { ...viewOfTransfer(transfer, statusOf(books, transfer)), position, at: at.toISOString() } : [];
  });
  return { transfers, next: found.length > page.length ? (page.at(-1)?.position ?? null) : null };
}
