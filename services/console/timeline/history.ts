import type { Message } from '../../../shared/model/messages.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { Step } from '../../../shared/model/records.ts';
import { decodeMessages } from '../../../shared/runtime/message-codec.ts';
import type { NodeDatabases } from '../databases.ts';

// What the databases remember of one transfer. Each query finds its row by primary key.

export interface Processing {
  readonly at: Date;
  /** The head of the queue back to the sender, as that transaction left it. */
  readonly head: number;
}

export interface Reply {
  readonly seq: number;
  readonly message: Message;
}

export type TimedStep = Pick<Step, 'seq' | 'reason'> & { readonly at: Date };

export async function acceptedAt(databases: NodeDatabases, clearing: NodeId, id: string): Promise<Date> {
  const [row] = await databases.query<{ at: Date }>(clearing, 'SELECT at FROM transfers WHERE id = $1', [id]);
  if (!row) throw new Error('The transfer has vanished');
  return row.at;
}

export async function findStep(
  databases: NodeDatabases,
  clearing: NodeId,
  id: string,
  kind: Step['kind'],
): Promise<TimedStep | undefined> {
  const sql = 'SELECT seq::float8, reason, at FROM steps WHERE transfer = $1 AND kind = $2';
  return (await databases.query<TimedStep>(clearing, sql, [id, kind]))[0];
}

/** The transaction that took a node's NQ to or past `seq`. */
export async function findProcessing(
  databases: NodeDatabases,
  node: NodeId,
  peer: NodeId,
  seq: number,
): Promise<Processing | undefined> {
  const sql = 'SELECT at, head::float8 FROM processed WHERE peer = $1 AND nq >= $2 ORDER BY nq LIMIT 1';
  return (await databases.query<Processing>(node, sql, [peer, seq]))[0];
}

/** A bank's replies share an outbox row with the receipt of the same transaction. */
export async function findReply(
  databases: NodeDatabases,
  bank: NodeId,
  clearing: NodeId,
  { head }: Processing,
  id: string,
  kinds: readonly Message['kind'][],
): Promise<Reply | undefined> {
  const [row] = await databases.query<{ firstSeq: number; messages: string }>(
    bank,
    'SELECT first_seq::float8 AS "firstSeq", messages FROM outbox WHERE peer = $1 AND last_seq = $2',
    [clearing, head],
  );
  const messages = row ? (decodeMessages(row.messages) as Message[]) : [];
  const index = messages.findIndex((message) => 'id' in message && message.id === id && kinds.includes(message.kind));
  const message = messages[index];
  return row && message && { seq: row.firstSeq + index, message };
}
