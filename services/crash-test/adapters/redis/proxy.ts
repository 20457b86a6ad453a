import { connect, type Server, type Socket } from 'node:net';
import { addressOf, type Interceptor, proxyServer, type RequestOutcome, Turns } from '../proxy.ts';
import { describeCommand, describeTransaction, holdsSomething, type RedisStep } from './commands.ts';
import { encodeCommand, type RespFrame, RespReader } from './resp.ts';

export const redisPeer = 'Redis';

export interface RedisTarget {
  readonly url: string;
  /** Hears that the worker asks a BullMQ queue for a job, and with which token it would lock it. */
  onTake(queue: string, token: string | undefined): void;
}

/** It gives the server's password itself: many workers read only a host and a port from their URL. */
export function redisProxy(target: RedisTarget, interceptor: Interceptor): Server {
  return proxyServer((client) => accept(client, target, interceptor));
}

function accept(client: Socket, target: RedisTarget, interceptor: Interceptor): void {
  const server = connect(addressOf(target.url));
  const turns = new Turns(client, server);
  const [requests, replies] = [new RespReader(), new RespReader()];
  let onReply: ((reply?: RespFrame) => void) | undefined;
  let queued: RedisStep[] | undefined;
  /** A subscriber's replies no longer match its requests, and none of them is a step. */
  let subscribed = false;

  function exchange(request: Buffer | string): Promise<RespFrame | undefined> {
    return new Promise((resolve) => {
      if (!server.writable) return resolve(undefined);
      onReply = (reply) => {
        onReply = undefined;
        resolve(reply);
      };
      server.write(request);
    });
  }

  function stepOf(words: readonly string[]): RedisStep | undefined {
    const command = words[0]?.toLowerCase();
    const meaning = describeCommand(words);
    const ended = queued;
    if (command === 'multi') queued = [];
    else if (command === 'exec' || command === 'discard') queued = undefined;
    else if (queued && meaning) queued.push(meaning);
    if (command === 'exec') return describeTransaction(ended ?? []);
    return queued ? undefined : meaning;
  }

  async function carry({ bytes, value }: RespFrame): Promise<boolean> {
    const words = Array.isArray(value) ? value.map(String) : [];
    subscribed ||= /^([ps]?subscribe|monitor)$/i.test(words[0] ?? '');
    if (subscribed) {
      server.write(bytes);
      return true;
    }
    const step = stepOf(words);
    if (step?.takesFrom) target.onTake(step.takesFrom, lockTokenIn(bytes));
    let reply: RespFrame | undefined;
    const deliver = async (): Promise<RequestOutcome | undefined> => {
      reply = await exchange(bytes);
      return reply && outcomeOf(reply, step);
    };
    const passed = step
      ? await interceptor.carry({ ...step, wire: 'redis', peer: redisPeer }, deliver)
      : await deliver();
    if (passed && reply) client.write(reply.bytes);
    return Boolean(passed && reply);
  }

  interceptor.connected(redisPeer);
  turns.take(async () =>
    Boolean(await exchange(encodeCommand('AUTH', decodeURIComponent(new URL(target.url).password)))),
  );
  client.on('data', (chunk) => {
    for (const request of requests.read(chunk)) turns.take(() => carry(request));
  });
  server.on('data', (chunk) => {
    for (const reply of replies.read(chunk)) {
      if (onReply && reply.type !== '>') onReply(reply);
      else client.write(reply.bytes);
    }
  });
  server.on('close', () => onReply?.());
}

function outcomeOf({ type, value }: RespFrame, step: RedisStep | undefined): RequestOutcome {
  if (!step || type === '-') return { found: false, durable: false, result: `error: ${value}` };
  const found = holdsSomething(value, step);
  // A script may write and return nothing.
  const durable = step.writes && (found || step.normalized.startsWith('eval'));
  const lockIsLost = step.takesFrom && typeof value === 'string' && Number(value) < 0;
  return { found, durable, result: lockIsLost ? 'refused: its lock has run out' : found || durable ? '' : 'nothing' };
}

/** BullMQ packs its options with MessagePack, where a short string's length is in the byte before it. */
function lockTokenIn(request: Buffer): string | undefined {
  const key = request.lastIndexOf('\xa5token', undefined, 'latin1');
  if (key < 0) return undefined;
  const head = request[key + 6] ?? 0;
  const [start, length] = head === 0xd9 ? [key + 8, request[key + 7] ?? 0] : [key + 7, head & 0x1f];
  return request.toString('utf8', start, start + length);
}
