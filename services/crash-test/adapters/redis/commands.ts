import { createHash } from 'node:crypto';
import { exists, getKeyIndexes, hasFlag } from '@ioredis/commands';
import { shorten } from '../../../../shared/report/figures.ts';
import { matchesWildcard } from '../../definition/patterns.ts';
import { withoutIds } from '../proxy.ts';
import { describeBullMqScript } from '../queues/bullmq/scripts.ts';
import { celeryListsIn, type RedisQueueLibrary, redisQueueLibraries } from '../queues/libraries.ts';
import type { RespValue } from './resp.ts';
import type { RedisStep } from './step.ts';

const takesWork = /^(b?[lr]m?pop|b?rpoplpush|b?lmove|bz?m?pop(min|max)?|zm?pop(min|max)?|xread(group)?|xautoclaim)$/;
const enqueues = /^([lr]push|xadd|s?publish)/;
const accumulates = /^(h?incr|decr|zincr|append|[lr]push)/;

/**
 * Tells what a Redis command is to the crash tester: whether it is a step, whose it is, and whether it writes. It also
 * learns, over all the runs of a test, what the workers use each key for. Keys that differ only in an id count as one.
 */
export class RedisUsage {
  /** The queue libraries that the workers have been seen to use. */
  readonly libraries = new Set<RedisQueueLibrary>();
  /** Sources by their digest. A client that finds a script on the server sends only the digest. */
  readonly #scripts = new Map<string, string>();
  readonly #read = new Set<string>();
  readonly #accumulated = new Set<string>();
  /** The streams from which a worker takes its work, and the channels to which one listens. */
  readonly #consumed = new Set<string>();
  readonly #celeryLists = new Set<string>();

  isBookkeeping(key: string): boolean {
    return [...this.libraries].some(({ keys }) => keys.test(key));
  }

  /** Whether a key that expires is a lock or a cache. A total is neither, nor is a key that only others read. */
  isLockOrCache(key: string): boolean {
    return this.#read.has(withoutIds(key)) && !this.#accumulated.has(withoutIds(key));
  }

  isConsumed(name: string): boolean {
    return [...this.#consumed].some((pattern) => matchesWildcard(pattern, withoutIds(name)));
  }

  rememberScript(source: string): string {
    const digest = createHash('sha1').update(source).digest('hex');
    this.#scripts.set(digest, source);
    return digest;
  }

  /** Gives nothing for a command that is never a step, such as a ping, a greeting or a queue's renewal of a lock. */
  describe(words: readonly string[]): RedisStep | undefined {
    const [typed = '', ...rest] = words;
    const [command, first = ''] = [typed.toLowerCase(), rest[0]];
    const opening = words
      .slice(0, 12)
      .map((word) => word.slice(0, 2_000))
      .join(' ');
    for (const library of redisQueueLibraries) if (library.sign.test(opening)) this.libraries.add(library);
    if (command === 'script' && first.toLowerCase() === 'load') this.rememberScript(rest[1] ?? '');
    if (/^eval(sha)?$/.test(command))
      return this.#describeScript(command === 'eval' ? this.rememberScript(first) : first, rest);
    if (/^[ps]?subscribe$/.test(command)) {
      for (const channel of rest) this.#consumed.add(withoutIds(channel));
      return { text: opening, normalized: command, role: 'framing', action: 'subscribe', writes: false };
    }

    const publishes = /^s?publish$/.test(command);
    const keys = publishes
      ? [first]
      : exists(command)
        ? getKeyIndexes(command, rest).flatMap((index) => rest[index] ?? [])
        : [];
    const [key] = keys;
    if (key === undefined || /^(un)?watch$/.test(command)) return undefined;
    for (const list of keys.flatMap(celeryListsIn)) this.#celeryLists.add(list);
    // Celery asks for the length of its queues whenever it connects, which is no part of the work.
    if (command === 'llen' && this.#celeryLists.has(key)) return undefined;
    const writes = publishes || hasFlag(command, 'write') || command === 'fcall';
    const blocks = hasFlag(command, 'blocking');
    const isBookkeeping = this.isBookkeeping(key) || (command === 'bzpopmin' && key.endsWith(':marker'));
    if (isBookkeeping && (blocks || !writes)) return undefined;
    const role = isBookkeeping || command === 'xack' ? 'queue' : takesWork.test(command) ? 'take' : 'own';
    const readsStream = role === 'take' && command.startsWith('x');
    const reads =
      !writes ||
      /^(h?setnx|get\w+)$/.test(command) ||
      (command === 'set' && rest.slice(2).some((word) => /^(nx|get)$/i.test(word)));
    for (const name of keys.map(withoutIds)) {
      if (reads) this.#read.add(name);
      if (accumulates.test(command)) this.#accumulated.add(name);
      if (readsStream) this.#consumed.add(name);
    }
    return {
      text: [command.toUpperCase(), ...rest.slice(0, 20).map((word) => shorten(word, 40))].join(' '),
      normalized: `${command} ${withoutIds(key)}`,
      role,
      action: enqueues.test(command) ? 'enqueue' : undefined,
      writes,
      blocks,
      published: publishes ? [[key, rest[1] ?? '']] : [],
      ...(readsStream && { holdsSomething: holdsStreamEntry }),
    };
  }

  #describeScript(digest: string, [, keyCount, ...rest]: readonly string[]): RedisStep | undefined {
    const source = this.#scripts.get(digest);
    const keys = rest.slice(0, Number(keyCount));
    const ofBullMq = describeBullMqScript(source ?? '', keys);
    if (ofBullMq !== undefined) return ofBullMq ?? undefined;
    if (keys.some((key) => this.isBookkeeping(key))) return undefined;
    const called = [...(source ?? '').matchAll(/["'](\w+)["']/g)].map(([, word = '']) => word.toLowerCase());
    // Which of its keys a script adds to cannot be told, so none of them is taken for a cache.
    for (const key of keys)
      (called.some((word) => accumulates.test(word)) ? this.#accumulated : this.#read).add(withoutIds(key));
    return {
      text: `EVAL ${keys.join(' ')}`,
      normalized: `eval ${digest} ${withoutIds(keys[0] ?? '')}`,
      role: 'own',
      writes: source === undefined || called.some((word) => exists(word) && hasFlag(word, 'write')),
      isScript: true,
    };
  }
}

/** An empty read of a stream still names the stream, or a cursor. */
const holdsStreamEntry = (reply: RespValue): boolean => /\["\d+-\d+",\["/.test(JSON.stringify(reply));

/** The commands between MULTI and EXEC are one step. */
export function describeTransaction(queued: readonly RedisStep[]): RedisStep | undefined {
  if (queued.length === 0) return undefined;
  const addsWork = queued.some(({ action, role }) => action === 'enqueue' && role === 'own');
  return {
    text: queued.map(({ text }) => text).join('; '),
    normalized: [...new Set(queued.map(({ normalized }) => normalized))].join('; '),
    // A library may update its bookkeeping together with keys whose names give nothing away, as Sidekiq's heartbeat does.
    role: addsWork || queued.every(({ role }) => role !== 'queue') ? 'own' : 'queue',
    action: addsWork ? 'enqueue' : undefined,
    writes: queued.some(({ writes }) => writes),
    published: queued.flatMap(({ published = [] }) => published),
  };
}
