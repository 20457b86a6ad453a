import type { Message, QueuedMessage, TransferMessage } from '../model/messages.ts';
import type { Packet, Range } from '../model/packets.ts';

// In the outbox and in a job, a message is one line of text. Nearly all are about a transfer, and read
// `debit A1 A2 1000 txn_001`: kind, payer, payee, cents, and last the id, which alone may hold spaces.
// That is half the size of JSON and several times as fast. The other messages are JSON.

function encodeMessage(message: Message): string {
  if ('from' in message && message.kind !== 'refused') {
    return `${message.kind} ${message.from} ${message.to} ${message.amount} ${message.id}`;
  }
  return JSON.stringify('amount' in message ? { ...message, amount: message.amount.toString() } : message);
}

const transferLine = /^(\S+) (\S+) (\S+) (\S+) (.*)$/;

function decodeMessage(line: string): Message {
  if (line.startsWith('{')) {
    const message = JSON.parse(line);
    if ('amount' in message) message.amount = BigInt(message.amount);
    return message;
  }
  const fields = transferLine.exec(line) as unknown as [
    string,
    TransferMessage['kind'],
    string,
    string,
    string,
    string,
  ];
  return { kind: fields[1], id: fields[5], from: fields[2], to: fields[3], amount: BigInt(fields[4]) };
}

/** What a transaction has saved is usually sent next, as it is. */
const encoded = new WeakMap<readonly QueuedMessage[], string>();

export function encodeMessages(queued: readonly QueuedMessage[]): string {
  const lines = encoded.get(queued) ?? queued.map(({ message }) => encodeMessage(message)).join('\n');
  encoded.set(queued, lines);
  return lines;
}

/** `start` and `end` pick lines, as in `slice`. */
export function decodeMessages(lines: string, start?: number, end?: number): Message[] {
  return lines.split('\n').slice(start, end).map(decodeMessage);
}

/** A range's messages travel as lines, and their tokens as runs: one for each transaction that wrote some. */
type RangeData = Omit<Range, 'messages'> & {
  readonly lines: string;
  readonly runs: { token: string; count: number }[];
};

export type JobData = Exclude<Packet, Range> | RangeData;

export function encodePacket(packet: Packet): JobData {
  if (packet.type !== 'range') return packet;
  const { messages, ...header } = packet;
  const runs: RangeData['runs'] = [];
  for (const { token } of messages) {
    const run = runs.at(-1);
    if (run?.token === token) run.count += 1;
    else runs.push({ token, count: 1 });
  }
  return { ...header, runs, lines: encodeMessages(messages) };
}

export function decodePacket(data: JobData): Packet {
  if (data.type !== 'range') return data;
  const { runs, lines, ...header } = data;
  const tokens = runs.flatMap(({ token, count }) => new Array<string>(count).fill(token));
  const messages = decodeMessages(lines, 0, tokens.length).map((message, index) => ({
    seq: header.after.seq + 1 + index,
    token: tokens[index] as string,
    message,
  }));
  return { ...header, messages };
}
