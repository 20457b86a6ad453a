import type { NodeId } from './network.ts';
import type { Packet } from './packets.ts';
import type { Calls, CallType } from './requests.ts';
import type { Changes } from './store.ts';

/** A group of requests that share a transaction. */
export type CallTask = {
  [Type in CallType]: { readonly type: Type; readonly requests: readonly Calls[Type]['request'][] };
}[CallType];

/** Work that a node schedules for itself. Scheduling a task that is already waiting does not make it run twice. */
export type BackgroundTask =
  | { readonly type: 'recover' } // runs before anything else, and again after any handler fails
  | { readonly type: 'announce' } // runs whenever the node has reached the broker
  | { readonly type: 'relay'; readonly peer: NodeId }
  | { readonly type: 'probe'; readonly peer: NodeId }
  | { readonly type: 'release' }
  | { readonly type: 'end-comparison'; readonly incarnation: string }
  | { readonly type: 'time-out'; readonly ids: readonly string[] };

/** A reason to run a handler: callers' requests, a background task, or a packet from another node. */
export type Task = CallTask | BackgroundTask | { readonly type: 'packet'; readonly packet: Packet };

export function backgroundTaskKey(backgroundTask: BackgroundTask): string {
  if ('peer' in backgroundTask) return `${backgroundTask.type} ${backgroundTask.peer}`;
  return 'ids' in backgroundTask ? `${backgroundTask.type} ${backgroundTask.ids.join()}` : backgroundTask.type;
}

/** Tasks that get the same name here run one at a time, in order. Tasks with different names may interleave. */
export function serialQueueOf(task: Task): string {
  if (task.type === 'relay' || task.type === 'probe') return `send ${task.peer}`;
  if (task.type !== 'packet') return task.type;
  const { type, from } = task.packet;
  return type === 'answer' ? `send ${from}` : `receive ${from}`;
}

/**
 * The background tasks that a commit makes necessary, such as relaying the messages that it enqueued. The interpreter
 * starts them, so that no handler can forget to.
 */
export function backgroundTasksAfter(self: NodeId, changes: Changes): BackgroundTask[] {
  return [...changes.enqueued.keys()].map((peer) => (peer === self ? { type: 'release' } : { type: 'relay', peer }));
}
