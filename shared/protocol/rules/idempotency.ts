import type { Outcome } from '../../model/requests.ts';

/** A key that was used before gets its first answer again, but only for the same request. */
export function replay<Record extends { id: string }>(earlier: Record, sameMeaning: boolean): Outcome<Record> {
  if (sameMeaning) return { record: earlier, replayed: true };
  return { rejected: 'key-reused', detail: `The key ${earlier.id} was already used for a different request.` };
}
