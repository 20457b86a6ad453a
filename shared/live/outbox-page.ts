import type { OutboxPage } from '../api/live.ts';
import type { QueuedMessage } from '../model/messages.ts';
import { withdrawalReference } from '../model/records.ts';
import { viewOfMessage } from '../report/views.ts';

export const outboxPageMessages = 25;

/** How many of a queue's waiting messages the picture holds. */
export const picturedMessages = 3;

export function outboxRow({ seq, message }: QueuedMessage, atMs: number): OutboxPage['messages'][number] {
  const key = 'atm' in message ? withdrawalReference(message) : 'id' in message ? message.id : null;
  return { ...viewOfMessage(seq, message), at: new Date(atMs).toISOString(), key };
}
