import type { InterceptedRequest, RequestOutcome } from '../adapter.ts';
import type { RespFrame, RespValue } from './resp.ts';

/** What one Redis command, script or transaction is to the crash tester. */
export interface RedisStep
  extends Pick<InterceptedRequest, 'text' | 'normalized' | 'mention' | 'role' | 'action' | 'blocks'> {
  readonly writes: boolean;
  /** The messages that it publishes, which Redis does not keep. */
  readonly published?: readonly (readonly [channel: string, message: string])[];
  /** It is a script, which may write and yet return nothing. */
  readonly isScript?: boolean;
  /** For a script that may take a BullMQ job: the queue's keys up to the last colon. */
  readonly takesFrom?: string | undefined;
  /** Whether a reply holds any data, for a command whose empty reply is not null or an empty list. */
  holdsSomething?(reply: RespValue): boolean;
}

export function outcomeOfReply({ type, value }: RespFrame, step: RedisStep | undefined): RequestOutcome {
  // A client sends a script's digest first, and its source if Redis lacks that. Only the first run on a server does both.
  if (type === '-' && String(value).startsWith('NOSCRIPT'))
    return { found: false, durable: false, result: '', role: 'framing' };
  if (!step || type === '-') return { found: false, durable: false, result: `error: ${value}` };
  const found = step.holdsSomething?.(value) ?? (value !== null && !(Array.isArray(value) && value.length === 0));
  const durable = step.writes && (found || step.isScript === true);
  const lockIsLost = step.takesFrom && typeof value === 'string' && Number(value) < 0;
  return { found, durable, result: lockIsLost ? 'refused: its lock has run out' : found || durable ? '' : 'nothing' };
}
