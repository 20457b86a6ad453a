import type { RespValue } from '../../redis/resp.ts';
import type { RedisStep } from '../../redis/step.ts';

// BullMQ talks to Redis through Lua scripts. This file tells which of them a worker has called.

/** The scripts that are steps, known by the comments that open them. The others renew locks and the like. */
const scripts: readonly (readonly [opening: RegExp, words: string, facts: Pick<RedisStep, 'role' | 'action'>])[] = [
  [/Move next job to be processed/, 'take a job from', { role: 'take' }],
  [/Move job from active to a finished/, 'finish the job in', { role: 'queue', action: 'acknowledge' }],
  [
    /Moves job from active to|Retries a failed job|move job from active state/,
    'put the job back in',
    { role: 'queue' },
  ],
  [/Adds a \w* ?job to the queue/, 'add a job to', { role: 'own', action: 'enqueue' }],
  [/Update job (data|progress)/, 'update the job in', { role: 'own' }],
];

/** Says what a Lua script does, if it is one of BullMQ's. `null` means that it is BullMQ's, and is no step. */
export function describeBullMqScript(source: string, keys: readonly string[]): RedisStep | null | undefined {
  const [, words, facts] = scripts.find(([opening]) => opening.test(source.slice(0, 200))) ?? [];
  if (!facts) return keys.some((key) => /:(stalled|meta|events)$/.test(key)) ? null : undefined;
  const queue = keys[0]?.slice(0, keys[0].lastIndexOf(':')) ?? '';
  const normalized = `${words} ${queueNameIn(queue)}`;
  const acknowledges = facts.action === 'acknowledge';
  const fails = acknowledges && keys.some((key) => key.endsWith(':failed'));
  return {
    ...facts,
    text: fails ? `fail the job in ${queueNameIn(queue)}` : normalized,
    normalized,
    mention: acknowledges ? 'the job was marked as done' : undefined,
    writes: true,
    // The script that finishes one job also fetches the next.
    takesFrom: facts.role === 'take' || acknowledges ? queue : undefined,
    ...(facts.role === 'take' && { holdsSomething: holdsJob }),
  };
}

/** Whether this is BullMQ's look for stalled jobs, by a worker that fails a job at its first stall. */
export function failsStalledJobs([command = '', , keyCount, firstKey, ...rest]: readonly string[]): boolean {
  const maxStalledCount = rest[Number(keyCount) - 1];
  const isCheck =
    /^eval/i.test(command) && firstKey?.endsWith(':stalled') && rest.some((key) => key.endsWith(':stalled-check'));
  return isCheck === true && maxStalledCount === '0';
}

/** A queue is known by the start of its keys, such as `bull:payments`. */
export const queueNameIn = (queue: string): string => queue.slice(queue.lastIndexOf(':') + 1);

/** BullMQ answers with the job's fields first, or with zeros. */
const holdsJob = (reply: RespValue): boolean => Array.isArray(reply) && Array.isArray(reply[0]);

/** BullMQ packs a script's options with MessagePack, in which a short string's length is in the byte before it. */
export function lockTokenIn(request: Buffer): string {
  const key = request.lastIndexOf('\xa5token', undefined, 'latin1');
  if (key < 0) return '';
  const head = request[key + 6] ?? 0;
  const [start, length] = head === 0xd9 ? [key + 8, request[key + 7] ?? 0] : [key + 7, head & 0x1f];
  return request.toString('utf8', start, start + length);
}
