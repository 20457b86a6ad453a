import type { OutboxPage, PicturedMessage } from '../../../shared/api/live.ts';
import type { Message } from '../../../shared/model/messages.ts';
import { formatCents } from '../../../shared/model/money.ts';
import type { Queue } from '../../../shared/model/network.ts';
import { decodeMessages } from '../../../shared/runtime/message-codec.ts';
import type { NodeDatabases } from '../databases.ts';

interface OutboxRow {
  readonly firstSeq: number;
  readonly at: Date;
  readonly messages: string;
}

/** Messages `first` to `last` of a queue, as far as they exist. */
export async function readMessages(
  databases: NodeDatabases,
  { from, to }: Queue,
  first: number,
  last: number,
): Promise<OutboxPage['messages']> {
  const rows = await databases.query<OutboxRow>(
    from,
    `SELECT first_seq::float8 AS "firstSeq", at, messages FROM outbox
     WHERE peer = $1 AND last_seq >= $2
       AND last_seq <= coalesce((SELECT min(last_seq) FROM outbox WHERE peer = $1 AND last_seq >= $3), $3)
     ORDER BY last_seq`,
    [to, first, last],
  );
  return rows.flatMap(({ firstSeq, at, messages }) => {
    const start = Math.max(first, firstSeq);
    return decodeMessages(messages, start - firstSeq, last + 1 - firstSeq).map((message, index) => ({
      ...pictureMessage(start + index, message),
      at: at.toISOString(),
      key: 'id' in message ? message.id : null,
    }));
  });
}

function pictureMessage(seq: number, message: Message): PicturedMessage {
  const amount = 'amount' in message ? formatCents(message.amount) : null;
  return { seq, kind: message.kind, amount, text: wordsOf(message, `$${amount}`) };
}

/** What a message says, in its sender's voice. */
function wordsOf(message: Message, amount: string): string {
  switch (message.kind) {
    case 'debit':
      return `debit ${message.from} ${amount}`;
    case 'debit-if-funded':
      return `debit ${message.from} ${amount} if it has the funds`;
    case 'credit':
      return `credit ${message.to} ${amount}`;
    case 'refund':
      return `refund ${message.from} ${amount}`;
    case 'confirmed':
      return `${message.from} had the ${amount}, and is debited`;
    case 'refused':
      return `${message.from} cannot pay ${amount}`;
    case 'bounced':
      return `${message.to} is closed, so take back ${amount}`;
    case 'release':
      return `release ${amount} to ${message.to}`;
    case 'authorize':
      return `${message.atm} asks to pay ${amount} from ${message.account}`;
    case 'approved':
    case 'declined':
    case 'cancelled':
    case 'posted':
    case 'paid':
      return `the withdrawal of ${amount} from ${message.account} is ${message.kind}`;
    case 'open':
      return `open ${message.account} with ${amount}`;
    case 'close':
      return `close ${message.account}`;
    case 'list':
      return `${message.account} is ${message.closed ? 'closed' : 'open'} at ${message.bank}`;
    case 'receipt':
      return `a receipt for everything through #${message.through}`;
  }
}
