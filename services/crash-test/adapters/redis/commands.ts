import { createHash } from 'node:crypto';
import { exists, getKeyIndexes, hasFlag } from '@ioredis/commands';
import { shorten } from '../../../../shared/report/figures.ts';
import { withoutIds } from '../proxy.ts';
import { isBookkeepingKey, redisQueueLibraries } from '../queues/libraries.ts';
import type { RespValue } from './resp.ts';
import type { RedisStep } from './step.ts';

// Tells what a Redis command is to the crash tester: whether it is a step, whose it is, and whether it writes.

const takesWork = /^(b?[lr]m?pop|b?rpoplpush|b?lmove|bz?m?pop(min|max)?|zm?pop(min|max)?|xread(group)?|xautoclaim)$/;
const enqueues = /^([lr]push|xadd)/;

/** Sources by their digest. A client that finds a script on the server sends only the digest. */
const scripts = new Map<string, string>();

/** Gives nothing for a command that is never a step, such as a ping, a greeting or a queue's renewal of a lock. */
export function describeCommand(words: readonly string[]): RedisStep | undefined {
  const [typed = '', ...rest] = words;
  const command = typed.toLowerCase();
  if (command === 'script' && rest[0]?.toLowerCase() === 'load') remember(rest[1] ?? '');
  if (/^eval(sha)?$/.test(command)) return describeScript(command === 'eval' ? remember(rest[0] ?? '') : rest[0], rest);
  const [key] = exists(command) ? getKeyIndexes(command, rest).map((index) => rest[index]) : [];
  if (key === undefined || /^(un)?watch$/.test(command)) return undefined;
  const writes = hasFlag(command, 'write') || command === 'fcall';
  const blocks = hasFlag(command, 'blocking');
  const isBookkeeping = isBookkeepingKey(key);
  if (isBookkeeping && (blocks || !writes)) return undefined;
  const role = isBookkeeping || command === 'xack' ? 'queue' : takesWork.test(command) ? 'take' : 'own';
  return {
    text: [command.toUpperCase(), ...rest.map((word) => shorten(word, 40))].join(' '),
    normalized: `${command} ${withoutIds(key)}`,
    role,
    action: enqueues.test(command) ? 'enqueue' : undefined,
    writes,
    blocks,
    ...(role === 'take' && command.startsWith('x') && { holdsSomething: holdsStreamEntry }),
  };
}

/** An empty read of a stream still names the stream, or a cursor. */
const holdsStreamEntry = (reply: RespValue): boolean => /\["\d+-\d+",\["/.test(JSON.stringify(reply));

function remember(source: string): string {
  const digest = createHash('sha1').update(source).digest('hex');
  scripts.set(digest, source);
  return digest;
}

function describeScript(digest = '', [, keyCount, ...rest]: readonly string[]): RedisStep | undefined {
  const source = scripts.get(digest) ?? '';
  const keys = rest.slice(0, Number(keyCount));
  for (const library of redisQueueLibraries) {
    const step = library.describeScript?.(source, keys);
    if (step !== undefined) return step ?? undefined;
  }
  if (keys.some(isBookkeepingKey)) return undefined;
  const called = [...source.matchAll(/["'](\w+)["']/g)].map(([, word = '']) => word.toLowerCase());
  return {
    text: `EVAL ${keys.join(' ')}`,
    normalized: `eval ${digest} ${withoutIds(keys[0] ?? '')}`,
    role: 'own',
    writes: called.some((word) => exists(word) && hasFlag(word, 'write')),
    isScript: true,
  };
}

/** The commands between MULTI and EXEC are one step. */
export function describeTransaction(queued: readonly RedisStep[]): RedisStep | undefined {
  if (queued.length === 0) return undefined;
  const addsWork = queued.some(({ action }) => action === 'enqueue');
  return {
    text: queued.map(({ text }) => text).join('; '),
    normalized: [...new Set(queued.map(({ normalized }) => normalized))].join('; '),
    // A library may update its bookkeeping together with keys whose names give nothing away, as Sidekiq's heartbeat does.
    role: addsWork || queued.every(({ role }) => role !== 'queue') ? 'own' : 'queue',
    action: addsWork ? 'enqueue' : undefined,
    writes: queued.some(({ writes }) => writes),
  };
}
