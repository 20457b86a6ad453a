import { type TransferListView, viewOfTransfer } from '../../shared/api/transfers.ts';
import { Books } from '../../shared/model/books.ts';
import type { Network } from '../../shared/model/network.ts';
import { statusOf } from '../../shared/protocol/rules/status.ts';
import type { Query } from '../../shared/runtime/postgres/database.ts';
import { load } from '../../shared/runtime/postgres/load.ts';
import { findTransfers, type TransferSearch } from '../../shared/runtime/postgres/transfers.ts';
import type { NodeDatabases } from './databases.ts';

/** If a page is not full after passing over so many transfers of another status, it ends short, with a `next`. */
const maxPassedOver = 20_000;

/** Reads the clearing bank's database, so it answers while that bank is down. */
export function listTransfers(
  network: Network,
  databases: NodeDatabases,
  search: TransferSearch,
): Promise<TransferListView> {
  return databases.read(network.clearing, (database) => database.snapshot((query) => fillPage(network, query, search)));
}

async function fillPage(network: Network, query: Query, search: TransferSearch): Promise<TransferListView> {
  const transfers: TransferListView['transfers'] = [];
  let { after } = search;
  // One more than the page shows whether another follows.
  for (let passedOver = 0, limit = search.limit + 1; passedOver < maxPassedOver; limit = maxPassedOver / 4) {
    const candidates = await findTransfers(query, { ...search, after, limit });
    const ids = candidates.map(({ id }) => id);
    const books = new Books({ network, id: network.clearing }, await load(query, { transfers: ids, steps: ids }));
    for (const { id, position, at } of candidates) {
      const transfer = books.findTransfer(id);
      const view = transfer && viewOfTransfer(transfer, statusOf(books, transfer));
      if (!view || (search.status && view.status !== search.status)) passedOver += 1;
      else if (transfers.length === search.limit) return { transfers, next: transfers.at(-1)?.position ?? null };
      else transfers.push({ ...view, position, at: at.toISOString() });
      after = position;
    }
    if (candidates.length < limit) return { transfers, next: null };
  }
  return { transfers, next: after ?? null };
}
