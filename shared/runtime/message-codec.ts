import type { Message, QueuedMessage } from '../model/messages.ts';
import type { Packet, Range } from '../model/packets.ts';

// JSON has no bigint, so an amount travels and rests as a string of cents.

export function encodeMessage(message: Message): object {
  return 'amount' in message ? { ...message, amount: message.amount.toString() } : message;
}

/** Takes over `encoded`, which must come fresh from JSON.parse. */
export function decodeMessage(encoded: object): Message {
  if ('amount' in encoded) encoded.amount = BigInt(encoded.amount as string);
  return encoded as Message;
}

/** Consecutive messages that one transaction enqueued. */
export interface Run {
  readonly token: string;
  readonly messages: object[];
}

export function decodeRuns(runs: readonly Run[], firstSeq: number): QueuedMessage[] {
  const queued: QueuedMessage[] = [];
  for (const { token, messages } of runs) {
    for (const message of messages)
      queued.push({ seq: firstSeq + queued.length, token, message: decodeMessage(message) });
  }
  return queued;
}

export type JobData = Exclude<Packet, Range> | (Omit<Range, 'messages'> & { readonly runs: Run[] });

export function encodePacket(packet: Packet): JobData {
  if (packet.type !== 'range') return packet;
  const { messages, ...header } = packet;
  const runs: Run[] = [];
  for (const { token, message } of messages) {
    const run = runs.at(-1);
    if (run?.token === token) run.messages.push(encodeMessage(message));
    else runs.push({ token, messages: [encodeMessage(message)] });
  }
  return { ...header, runs };
}

export function decodePacket(data: JobData): Packet {
  if (data.type !== 'range') return data;
  const { runs, ...header } = data;
  return { ...header, messages: decodeRuns(runs, header.after.seq + 1) };
}
