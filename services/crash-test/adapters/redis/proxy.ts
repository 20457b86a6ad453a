import type { Server, Socket } from 'node:net';
import type { Interceptor, RequestOutcome } from '../adapter.ts';
import { ProxiedConnection, proxyServer } from '../proxy.ts';
import { describeCommand, describeTransaction } from './commands.ts';
import { encodeCommand, type RespFrame, RespReader, redisPeer } from './resp.ts';
import type { RedisStep } from './step.ts';
import { outcomeOfReply } from './step.ts';

export interface RedisTarget {
  readonly url: string;
  /** Hears that the worker asks a BullMQ queue for a job, and gets the request, which says how the job will be locked. */
  onTake(queue: string, request: Buffer): void;
}

/** The proxy sends the server's password itself, because many workers read only a host and a port from their URL. */
export function redisProxy(target: RedisTarget, interceptor: Interceptor): Server {
  return proxyServer((client) => accept(client, target, interceptor));
}

function accept(client: Socket, target: RedisTarget, interceptor: Interceptor): void {
  const connection = new ProxiedConnection(client, target.url);
  const { server } = connection;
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

  async function forward({ bytes, value }: RespFrame): Promise<boolean> {
    const words = Array.isArray(value) ? value.map(String) : [];
    subscribed ||= /^([ps]?subscribe|monitor)$/i.test(words[0] ?? '');
    if (subscribed) {
      server.write(bytes);
      return true;
    }
    const step = stepOf(words);
    if (step?.takesFrom) target.onTake(step.takesFrom, bytes);
    let reply: RespFrame | undefined;
    const deliver = async (): Promise<RequestOutcome | undefined> => {
      reply = await exchange(bytes);
      return reply && outcomeOfReply(reply, step);
    };
    const passed = step
      ? await interceptor.intercept(
          {
            ...step,
            wire: 'redis',
            peer: redisPeer,
            prefix: 'Redis: ',
            toBroker: true,
            takesJob: step.takesFrom !== undefined,
          },
          deliver,
        )
      : await deliver();
    if (passed && reply) client.write(reply.bytes);
    return Boolean(passed && reply);
  }

  interceptor.connected(redisPeer);
  connection.enqueue(async () =>
    Boolean(await exchange(encodeCommand('AUTH', decodeURIComponent(new URL(target.url).password)))),
  );
  client.on('data', (chunk) => {
    for (const request of requests.read(chunk)) connection.enqueue(() => forward(request));
  });
  server.on('data', (chunk) => {
    for (const reply of replies.read(chunk)) {
      if (onReply && reply.type !== '>') onReply(reply);
      else client.write(reply.bytes);
    }
  });
  server.on('close', () => onReply?.());
}
