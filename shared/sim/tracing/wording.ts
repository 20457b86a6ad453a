import { formatCents } from '../../model/money.ts';
import { type Network, queueName } from '../../model/network.ts';
import type { Packet } from '../../model/packets.ts';
import type { AnyOutcome } from '../../model/requests.ts';
import { spanOf } from '../../report/views.ts';
import { describeSpan } from '../../report/wording.ts';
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

export function describePacket(network: Network, packet: Packet): string {
  if (packet.type === 'answer') {
    return `NQ of ${queueName(network, packet.to, packet.from)} is ${packet.processed.seq}${packet.resend ? ', resend' : ''}`;
  }
  if (packet.type !== 'range') return packet.type;
  if (packet.messages.length > 0) return describeSpan(spanOf(network, packet));
  return `probe of ${queueName(network, packet.from, packet.to)}`;
}
