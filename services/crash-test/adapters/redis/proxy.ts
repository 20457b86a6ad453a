import { randomUUID } from 'node:crypto';
import type { Server, Socket } from 'node:net';
import type { Deliver, Interceptor } from '../adapter.ts';
import { ProxiedConnection, proxyServer } from '../proxy.ts';
import { describeTransaction, type RedisUsage } from './commands.ts';
import { encodeCommand, type RespFrame, RespReader, redisPeer, wordsOf } from './resp.ts';
import { outcomeOfReply, type RedisStep } from './step.ts';

export interface RedisTarget {
  readonly url: string;
  readonly usage: RedisUsage;
  /** Hears each command before it goes on, with the number of the database that its connection has selected. */
  onCommand(command: { words: readonly string[]; bytes: Buffer; step: RedisStep | undefined; database: number }): void;
  /** Hears each step that has had a lasting effect. */
  onEffect(step: RedisStep): void;
}

/** The proxy gives the server's password itself, so a worker may send any password or none. */
export function redisProxy(target: RedisTarget, interceptor: Interceptor): Server {
  return proxyServer((client) => new RedisConnection(client, target, interceptor));
}

const busyText = 'BUSY Redis is busy running a script.';
const busy: RespFrame = { type: '-', value: busyText, bytes: Buffer.from(`-${busyText}\r\n`) };
const marker = randomUUID();

class RedisConnection extends ProxiedConnection {
  readonly #target: RedisTarget;
  readonly #interceptor: Interceptor;
  readonly #password: string;
  #onReply: ((reply?: RespFrame) => void) | undefined;
  /** The commands since a MULTI. */
  #queued: RedisStep[] | undefined;
  #database = 0;
  #hasSubscribed = false;
  /** After MONITOR or CLIENT REPLY, replies no longer match requests, so bytes are passed on unread. */
  #isUnread = false;

  constructor(client: Socket, target: RedisTarget, interceptor: Interceptor) {
    super(client, target.url);
    this.#target = target;
    this.#interceptor = interceptor;
    this.#password = decodeURIComponent(new URL(target.url).password);
    interceptor.connected(redisPeer);
    this.enqueue(async () => Boolean(await this.#exchange(encodeCommand('AUTH', this.#password))));

    const [requests, replies] = [new RespReader('commands'), new RespReader('replies')];
    client.on('data', (chunk) => {
      try {
        for (const request of requests.read(chunk)) this.enqueue(() => this.#forward(request));
      } catch {
        this.enqueue(async () => this.refuse("-ERR Protocol error: the crash tester's proxy cannot read this\r\n"));
      }
    });
    this.server.on('data', (chunk) => {
      for (const reply of replies.read(chunk)) {
        if (this.#onReply && reply.type !== '>') this.#onReply(reply);
        else client.write(reply.bytes);
      }
    });
    this.server.on('close', () => this.#onReply?.());
  }

  async #forward(request: RespFrame): Promise<boolean> {
    const words = wordsOf(request);
    const command = words[0]?.toLowerCase() ?? '';
    const bytes = this.#withOwnPassword(words) ?? request.bytes;
    this.#isUnread ||= /^(monitor|client reply)\b/i.test(words.slice(0, 2).join(' '));
    // Redis does not answer an empty command.
    if (this.#isUnread || words.length === 0) {
      this.server.write(bytes);
      return true;
    }
    this.#hasSubscribed ||= /^[ps]?(un)?subscribe$/.test(command);
    if (command === 'select') this.#database = Number(words[1]);
    const step = this.#stepOf(command, this.#target.usage.describe(words));
    if (step?.action === 'subscribe') this.#interceptor.subscribed(this);
    this.#target.onCommand({ words, bytes: request.bytes, step, database: this.#database });

    let reply: RespFrame | undefined;
    const deliver: Deliver = async ({ refusal } = {}) => {
      if (refusal && command === 'exec') await this.#exchange(encodeCommand('DISCARD'));
      reply = refusal ? busy : await this.#exchange(bytes);
      const outcome = reply && outcomeOfReply(reply, step);
      if (step && outcome?.durable) this.#target.onEffect(step);
      return outcome;
    };
    const where = { wire: 'redis', peer: redisPeer, prefix: 'Redis: ', toBroker: true };
    const passed = await (step
      ? this.#interceptor.intercept({ ...step, ...where, takesJob: step.takesFrom !== undefined }, deliver)
      : deliver());
    if (passed && reply) this.client.write(reply.bytes);
    return Boolean(passed && reply);
  }

  #withOwnPassword(words: readonly string[]): string | undefined {
    const [command, version = '', option] = words.slice(0, 3).map((word) => word.toLowerCase());
    if (command === 'auth') return encodeCommand('AUTH', this.#password);
    return command === 'hello' && option === 'auth' ? encodeCommand('HELLO', version, ...words.slice(5)) : undefined;
  }

  #stepOf(command: string, meaning: RedisStep | undefined): RedisStep | undefined {
    const ended = this.#queued;
    if (command === 'multi') this.#queued ??= [];
    else if (command === 'exec' || command === 'discard') this.#queued = undefined;
    else if (meaning) this.#queued?.push(meaning);
    if (command === 'exec') return describeTransaction(ended ?? []);
    return this.#queued ? undefined : meaning;
  }

  /** A subscriber's command may have no reply, or several. So a PING follows it, and all that comes before the echo is its reply. */
  #exchange(request: Buffer | string): Promise<RespFrame | undefined> {
    return new Promise((resolve) => {
      if (!this.server.writable) return resolve(undefined);
      const isMarked = this.#hasSubscribed && !this.#queued;
      const frames: RespFrame[] = [];
      this.#onReply = (reply) => {
        const isEcho = isMarked && reply?.bytes.includes(marker);
        if (reply && !isEcho) frames.push(reply);
        if (reply && isMarked && !isEcho) return;
        this.#onReply = undefined;
        const bytes = Buffer.concat(frames.map((frame) => frame.bytes));
        resolve(reply || frames.length > 0 ? { type: '', value: null, ...frames.at(-1), bytes } : undefined);
      };
      this.server.write(request);
      if (isMarked) this.server.write(encodeCommand('PING', marker));
    });
  }
}
