import { type TransferListView, viewOfTransfer } from '../../shared/api/transfers.ts';
import type { NetworkControl } from '../../shared/control/network-control.ts';
import { Books } from '../../shared/model/books.ts';
import type { TransferStatus } from '../../shared/model/records.ts';
import type { Query } from '../../shared/postgres/database.ts';
import { load } from '../../shared/postgres/load.ts';
import { countTransfers, findTransfers, type TransferSearch } from '../../shared/postgres/transfers.ts';
import { statusOf } from '../../shared/protocol/status.ts';
import { confirmTransfers, type LedgerSource } from './confirm-transfers.ts';

const transfersPerCheck = 1_000;

/** Lists a page of transfers. It reads the databases directly, so it works while the nodes are down. */
export async function listTransfers(ledgers: LedgerSource, search: TransferSearch): Promise<TransferListView> {
  const { status, limit } = search;
  if (!ledgers.control.replacedHandlers || status === 'refused' || status === 'returned') {
    return readPage(ledgers, search);
  }
  const found: TransferListView['transfers'] = [];
  // With a user's handlers, a transfer reported as settled may lack its entries, so filter by status after checking.
  const candidates = status
    ? { ...search, status: undefined, limit: transfersPerCheck }
    : { ...search, limit: limit + 1 };
  for await (const page of confirmedPages(ledgers, candidates)) {
    found.push(...page.filter((transfer) => transfer.status === (status ?? transfer.status)));
    if (found.length > limit) return { transfers: found.slice(0, limit), next: found[limit - 1]?.position ?? null };
  }
  return { transfers: found, next: null };
}

export async function countByStatus(ledgers: LedgerSource): Promise<Record<TransferStatus, number>> {
  const { control, databases } = ledgers;
  if (!control.replacedHandlers)
    return databases.read(control.definition.clearing, ({ query }) => countTransfers(query));
  const counts = { pending: 0, settled: 0, refused: 0, returned: 0 };
  for await (const page of confirmedPages(ledgers, { order: 'oldest', limit: transfersPerCheck })) {
    for (const { status } of page) counts[status] += 1;
  }
  return counts;
}

async function* confirmedPages(
  ledgers: LedgerSource,
  search: TransferSearch,
): AsyncGenerator<TransferListView['transfers']> {
  for (let after: number | null | undefined = search.after; after !== null; ) {
    const page = await readPage(ledgers, { ...search, after });
    yield await confirmTransfers(ledgers, page.transfers);
    after = page.next;
  }
}

function readPage({ control, databases }: LedgerSource, search: TransferSearch): Promise<TransferListView> {
  const { clearing } = control.definition;
  return databases.read(clearing, (database) => database.snapshot((query) => fillPage(control, query, search)));
}

async function fillPage(
  { definition: network }: NetworkControl,
  query: Query,
  search: TransferSearch,
): Promise<TransferListView> {
  // One row more than a page is read, to find out whether there is a next page.
  const found = await findTransfers(query, { ...search, limit: search.limit + 1 });
  const page = found.slice(0, search.limit);
  const ids = page.map(({ id }) => id);
  const books = new Books({ network, id: network.clearing }, await load(query, { transfers: ids, steps: ids }));
  const transfers = page.flatMap(({ id, position, at }) => {
    const transfer = books.findTransfer(id);
    return transfer ? { ...viewOfTransfer(transfer, statusOf(books, transfer)), position, at: at.toISOString() } : [];
  });
  return { transfers, next: found.length > page.length ? (page.at(-1)?.position ?? null) : null };
}
