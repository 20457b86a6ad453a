import type { Message, QueuedMessage } from '../model/messages.ts';
import type { Packet, Range } from '../model/packets.ts';

// In the outbox and in a job, a message is one line: its kind, id, payer, payee and amount, then the fields below,
// with tabs between them. A field that it lacks is empty, or left off at the end. So the line of nearly every message
// ends at its amount. The view `messages` in schema.sql reads the same lines.

const isTrue = (text: string): boolean => text === 'true';

const rareFields: [name: string, read: (text: string) => unknown][] = [
  ['reason', String],
  ['account', String],
  ['bank', String],
  ['atm', String],
  ['overdraft', isTrue],
  ['closed', isTrue],
  ['node', String],
  ['through', Number],
];

type Fields = Record<string, unknown>;

function encodeMessage(message: Message): string {
  const { kind, id = '', from = '', to = '', amount = '', reason } = message as unknown as Fields;
  const line = `${kind}\t${id}\t${from}\t${to}\t${amount}`;
  if (from !== '' && reason === undefined) return line;
  return [line, ...rareFields.map(([name]) => message[name as keyof Message])].join('\t').trimEnd();
}

const linePattern = /^([^\t]+)\t([^\t]*)\t([^\t]*)\t([^\t]*)\t(-?\d+)?(?:\t(.*))?$/;

/** Parses one line into a message. Returns undefined if the line is damaged. */
function decodeMessage(line: string): Message | undefined {
  const match = linePattern.exec(line);
  if (!match) return undefined;
  const [, kind, id, from, to, amount, rest] = match;
  const common = { kind, id, from, to, amount: amount && BigInt(amount) };
  if (rest === undefined) return common as Message;
  const texts = rest.split('\t');
  const rare = rareFields.map(([name, read], index) => [name, texts[index] && read(texts[index])]);
  return Object.fromEntries([...Object.entries(common), ...rare].filter(([, value]) => (value ?? '') !== ''));
}

export function encodeMessages(queued: readonly QueuedMessage[]): string {
  return queued.map(({ message }) => encodeMessage(message)).join('\n');
}

/** `start` and `end` pick lines, as in `slice`. */
export function decodeMessages(lines: string, start?: number, end?: number): (Message | undefined)[] {
  return lines.split('\n').slice(start, end).map(decodeMessage);
}

/**
 * A batch of messages as job data. Those from one transaction share a `token` (a random id), so `runs` gives it once.
 */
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
