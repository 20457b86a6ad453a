import type { OutboxPage } from '../../../shared/api/live.ts';
import { outboxRow } from '../../../shared/live/outbox-page.ts';
import type { Queue } from '../../../shared/model/network.ts';
import { readOutbox } from '../../../shared/runtime/postgres/load.ts';
import type { NodeDatabases } from '../databases.ts';

/** Messages `first` to `last` of a queue, as far as they exist. */
export async function readMessages(
  databases: NodeDatabases,
  { from, to }: Queue,
  first: number,
  last: number,
): Promise<OutboxPage['messages']> {
  const rows = await databases.read(from, ({ query }) => readOutbox(query, to, first - 1, last));
  return rows.flatMap(({ at, messages }) => messages.map((queued) => outboxRow(queued, at / 1000)));
}
