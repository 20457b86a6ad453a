import type { Purpose } from '../model/effects.ts';
import type { NodeId } from '../model/network.ts';
import type { Packet } from '../model/packets.ts';
import type { AnyOutcome } from '../model/requests.ts';
import type { Changes, Rows } from '../model/store.ts';
import type { Task } from '../model/tasks.ts';
import type { RequestMove } from './moves.ts';

export interface Commit {
  readonly type: 'committed';
  readonly node: NodeId;
  readonly task: Task;
  readonly purpose: Purpose;
  /** What the transaction loaded. */
  readonly before: Rows;
  readonly changes: Changes;
}

export interface Answered {
  readonly type: 'answered';
  readonly request: RequestMove;
  readonly outcome: AnyOutcome;
}

export interface Threw {
  readonly type: 'threw';
  readonly node: NodeId;
  readonly task: Task;
  readonly error: unknown;
}

/** What one step of a simulated process does that others can see: a commit, a reply, a packet or an error. */
export type Consequence =
  | Commit
  | Answered
  | Threw
  | { readonly type: 'unanswered'; readonly request: RequestMove }
  | { readonly type: 'sent'; readonly packet: Packet; readonly isCopy?: true }
  /** The process died while it was handling this packet, so the broker will deliver it again. */
  | { readonly type: 'handed-back'; readonly packet: Packet };
