import { createHash } from 'node:crypto';
import { exists, getKeyIndexes, hasFlag } from '@ioredis/commands';
import { type InterceptedRequest, shorten, withoutIds } from '../proxy.ts';
import type { RespValue } from './resp.ts';

/** The keys in which BullMQ, Celery and Sidekiq keep their own books. */
export const queueKeys =
  /^(bull:|unacked(_index|_mutex)?$|_kombu\.|celery-task-meta-|stat:|(processes|queues)$)|:work(ers)?$|\.pidbox/;

const takesWork = /^(b?[lr]m?pop|b?rpoplpush|b?lmove|bz?m?pop(min|max)?|zm?pop(min|max)?|xread(group)?|xautoclaim)$/;

export interface RedisStep extends Omit<InterceptedRequest, 'wire' | 'peer'> {
  readonly writes: boolean;
}

/** BullMQ's scripts, known by the comments that open them. Any other is a chore, such as renewing a lock. */
const bullScripts: readonly (readonly [RegExp, InterceptedRequest['role'], string])[] = [
  [/Move next job to be processed/, 'take', 'take a job from'],
  [/Move job from active to a finished/, 'queue', 'finish the job in'],
  [/Moves job from active to|Retries a failed job|move job from active state/, 'queue', 'put the job back in'],
  [/Adds a \w* ?job to the queue/, 'own', 'add a job to'],
  [/Update job (data|progress)/, 'own', 'update the job in'],
];

/** By digest. A client that finds a script on the server never sends its source. */
const scripts = new Map<string, string>();

/** Nothing for what is never a step: pings, startUp, and a queue's chores. */
export function describeCommand(words: readonly string[]): RedisStep | undefined {
  const [typed = '', ...rest] = words;
  const command = typed.toLowerCase();
  if (command === 'script' && rest[0]?.toLowerCase() === 'load') remember(rest[1] ?? '');
  if (/^eval(sha)?$/.test(command)) return describeScript(command === 'eval' ? remember(rest[0] ?? '') : rest[0], rest);
  const [key] = exists(command) ? getKeyIndexes(command, rest).map((index) => rest[index]) : [];
  if (key === undefined || /^(un)?watch$/.test(command)) return undefined;
  const writes = hasFlag(command, 'write') || command === 'fcall';
  const blocks = hasFlag(command, 'blocking');
  const isBookkeeping = queueKeys.test(key) || key.endsWith(':marker');
  if (isBookkeeping && (blocks || !writes)) return undefined;
  return {
    text: [command.toUpperCase(), ...rest.map((word) => shorten(word, 40))].join(' '),
    normalized: `${command} ${withoutIds(key)}`,
    role: isBookkeeping || command === 'xack' ? 'queue' : takesWork.test(command) ? 'take' : 'own',
    writes,
    blocks,
  };
}

function remember(source: string): string {
  const digest = createHash('sha1').update(source).digest('hex');
  scripts.set(digest, source);
  return digest;
}

function describeScript(digest = '', [, keyCount, ...rest]: readonly string[]): RedisStep | undefined {
  const source = scripts.get(digest) ?? '';
  const keys = rest.slice(0, Number(keyCount));
  const [first = ''] = keys;
  const [, role, action] = bullScripts.find(([opening]) => opening.test(source.slice(0, 200))) ?? [];
  if (role) {
    const base = first.slice(0, first.lastIndexOf(':'));
    const text = `${action} ${base.slice(base.lastIndexOf(':') + 1)}`;
    const failed = keys.some((key) => key.endsWith(':failed'));
    const takesFrom = role === 'take' || action?.startsWith('finish') ? base : undefined;
    return { text: failed ? text.replace('finish', 'fail') : text, normalized: text, role, writes: true, takesFrom };
  }
  if (keys.some((key) => queueKeys.test(key) || /:(stalled|meta|events)$/.test(key))) return undefined;
  const called = [...source.matchAll(/["'](\w+)["']/g)].map(([, word = '']) => word.toLowerCase());
  const writes = called.some((word) => exists(word) && hasFlag(word, 'write'));
  return { text: `EVAL ${keys.join(' ')}`, normalized: `eval ${digest} ${withoutIds(first)}`, role: 'own', writes };
}

/** The commands between MULTI and EXEC are one step. */
export function describeTransaction(queued: readonly RedisStep[]): RedisStep | undefined {
  if (queued.length === 0) return undefined;
  // Sidekiq counts its jobs, and notes its heartbeat, beside keys whose names give nothing away.
  const isOwn =
    queued.every(({ role }) => role !== 'queue') ||
    queued.some(({ normalized }) => /^([lr]push|xadd|add a job)/.test(normalized));
  return {
    text: queued.map(({ text }) => text).join('; '),
    normalized: [...new Set(queued.map(({ normalized }) => normalized))].join('; '),
    role: isOwn ? 'own' : 'queue',
    writes: queued.some(({ writes }) => writes),
  };
}

export function holdsSomething(reply: RespValue, { role, takesFrom, normalized }: RedisStep): boolean {
  // An empty read of a stream still names the stream, or a cursor.
  if (role === 'take' && normalized.startsWith('x')) return /\["\d+-\d+",\["/.test(JSON.stringify(reply));
  // BullMQ answers with the job's fields first, or with zeros.
  if (role === 'take' && takesFrom) return Array.isArray(reply) && Array.isArray(reply[0]);
  return reply !== null && !(Array.isArray(reply) && reply.length === 0);
}
