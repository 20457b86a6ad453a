import type { Message, QueuedMessage } from '../model/messages.ts';
import type { Packet, Range } from '../model/packets.ts';

// In the outbox and in a job, a message is one line: these fields, with tabs between them. A field that it lacks is
// empty, or left off at the end. The view `messages` in schema.sql reads the same lines.

const isTrue = (text: string): boolean => text === 'true';

const fields: [name: string, read: (text: string) => unknown][] = [
  ['kind', String],
  ['id', String],
  ['from', String],
  ['to', String],
  ['amount', BigInt],
  ['reason', String],
  ['account', String],
  ['bank', String],
  ['atm', String],
  ['overdraft', isTrue],
  ['closed', isTrue],
  ['node', String],
  ['through', Number],
];

function encodeMessage(message: Message): string {
  let [line, tabs] = ['', ''];
  for (const [name] of fields) {
    const value = message[name as keyof Message];
    if (value !== undefined) [line, tabs] = [line + tabs + value, ''];
    tabs += '\t';
  }
  return line;
}

/** Undefined if the line is damaged. */
function decodeMessage(line: string): Message | undefined {
  const texts = line.split('\t');
  const message: Record<string, unknown> = {};
  try {
    texts.forEach((text, index) => {
      const [name, read] = fields[index] as (typeof fields)[number];
      if (text !== '') message[name] = read(text);
    });
  } catch {
    return undefined;
  }
  return texts.length > 1 ? (message as unknown as Message) : undefined;
}

export function encodeMessages(queued: readonly QueuedMessage[]): string {
  return queued.map(({ message }) => encodeMessage(message)).join('\n');
}

/** `start` and `end` pick lines, as in `slice`. */
export function decodeMessages(lines: string, start?: number, end?: number): (Message | undefined)[] {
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
  const messages = decodeMessages(lines, 0, tokens.length).map((message, index) => {
    if (!message) throw new Error(`A job from ${header.from} holds a line that is no message`);
    return { seq: header.after.seq + 1 + index, token: tokens[index] as string, message };
  });
  return { ...header, messages };
}
