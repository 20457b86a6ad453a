import type { Message, QueuedMessage } from '../../model/messages.ts';
import { formatCents } from '../../model/money.ts';
import { type Network, queueName } from '../../model/network.ts';
import type { Packet } from '../../model/packets.ts';
import type { AnyOutcome } from '../../model/requests.ts';
import type { Call } from '../calls.ts';

/** Completes "A caller asks to ...". */
export function describeCall({ type, request }: Call): string {
  if (type === 'submit')
    return `send ${formatCents(request.amount)} from ${request.from} to ${request.to} (${request.id})`;
  if (type === 'withdraw') return `withdraw ${formatCents(request.amount)} from ${request.account} (${request.id})`;
  return request.action === 'open' ? `open ${request.account.id}` : `close ${request.id}`;
}

export function describeOutcome(outcome: AnyOutcome): string {
  if ('rejected' in outcome) return `rejected (${outcome.rejected})`;
  const { record, replayed } = outcome;
  const again = replayed ? ', as before' : '';
  if ('status' in record) return `${record.id} ${record.status}${record.reason ? ` (${record.reason})` : ''}${again}`;
  if ('route' in record) return `${record.id} ${record.refusal ? `refused (${record.refusal})` : 'accepted'}${again}`;
  return `${record.id} ${record.closed ? 'closed' : 'opened'}${again}`;
}

function describeMessage(message: Message): string {
  if (message.kind === 'receipt') return `receipt through ${message.through}`;
  if ('atm' in message) return `${message.kind} ${message.id}`;
  if ('account' in message) return `${message.kind} ${message.account}`;
  const account = { debit: message.from, 'debit-if-funded': message.from, refund: message.from, credit: message.to };
  if (!(message.kind in account)) return `${message.kind} ${message.id}`;
  return `${message.kind} ${account[message.kind as keyof typeof account]} ${formatCents(message.amount)}`;
}

/** "Q1 #1-2 (debit A1 10.00, credit A1 5.00)" */
export function describeMessages(queue: string, messages: readonly QueuedMessage[]): string {
  const numbers = messages.length > 1 ? `${messages[0]?.seq}-${messages.at(-1)?.seq}` : messages[0]?.seq;
  const shown = messages.slice(0, 3).map(({ message }) => describeMessage(message));
  return `${queue} #${numbers} (${[...shown, ...(messages.length > shown.length ? ['...'] : [])].join(', ')})`;
}

export function describePacket(network: Network, packet: Packet): string {
  if (packet.type === 'answer') {
    return `NQ of ${queueName(network, packet.to, packet.from)} is ${packet.processed.seq}${packet.resend ? ', resend' : ''}`;
  }
  if (packet.type !== 'range') return packet.type;
  const queue = queueName(network, packet.from, packet.to);
  return packet.messages.length > 0 ? describeMessages(queue, packet.messages) : `probe of ${queue}`;
}
