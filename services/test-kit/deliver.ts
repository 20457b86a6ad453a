import { withInboxes } from '../../shared/bullmq/wipe.ts';
import type { NetworkControl } from '../../shared/control/network-control.ts';
import { Books } from '../../shared/model/books.ts';
import type { NodeId, Queue } from '../../shared/model/network.ts';
import { newNode } from '../../shared/model/node.ts';
import type { Database } from '../../shared/postgres/database.ts';
import { load } from '../../shared/postgres/load.ts';
import { rangeOf } from '../../shared/protocol/outbox/relay.ts';
import { encodePacket } from '../../shared/runtime/message-codec.ts';

/** Publishes messages `first` to `last` of a sender's outbox as one job, without the sender knowing. */
export async function deliverRange(
  { definition, broker }: NetworkControl,
  databaseOf: (node: NodeId) => Database,
  { name, from, to }: Queue,
  { first, last }: { first: number; last: number },
): Promise<void> {
  const limit = last - first + 1;
  if (!Number.isInteger(limit) || first < 1 || limit < 1) throw new Error(`${first} to ${last} is no range.`);
  const rows = await load(databaseOf(from).query, { outbox: { peer: to, after: first - 1, limit } });
  const { incarnation } = (await load(databaseOf(to).query, {})).node;
  const range = { ...rangeOf(new Books(newNode(definition, from), rows), to), toIncarnation: incarnation };
  if (range.messages.length < limit) throw new Error(`${name} holds no message ${last}.`);
  await withInboxes(broker, [to], (inbox) => inbox.add(range.type, encodePacket(range)));
}
