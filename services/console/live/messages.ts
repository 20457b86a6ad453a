import type { OutboxPage, PicturedMessage } from '../../../shared/api/live.ts';
import type { Message } from '../../../shared/model/messages.ts';
import { formatCents } from '../../../shared/model/money.ts';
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
  return rows.flatMap(({ at, messages }) =>
    messages.map(({ seq, message }) => ({
      ...pictureMessage(seq, message),
      at: at.toISOString(),
      key: 'id' in message ? message.id : null,
    })),
  );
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
