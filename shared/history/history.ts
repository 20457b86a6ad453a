import type { Message } from '../model/messages.ts';
import type { NodeId } from '../model/network.ts';
import type { Entry, TransferStep } from '../model/records.ts';
import type { ReadSet, Rows } from '../model/store.ts';

// The queries from which a transfer's timeline is built. Times are in microseconds. Rows that were written by one
// transaction have the same time, which is how they are grouped.

/** A row that names a transfer or a withdrawal. */
export type Fact = { readonly at: number } & ( // The transfer's or withdrawal's row was written or changed.
  | { readonly type: 'accepted' | 'changed'; readonly of: 'transfer' | 'withdrawal' }
  | { readonly type: 'entry'; readonly entry: Pick<Entry, 'account' | 'kind' | 'amount'> }
  | { readonly type: 'step'; readonly step: Pick<TransferStep, 'kind' | 'reason'> }
);

export interface Enqueued {
  readonly at: number;
  readonly peer: NodeId;
  readonly seq: number;
  readonly message: Message;
}

/** One transaction processed the messages numbered above `after`, up to `through`, of the queue from `peer`. */
export interface Advance {
  readonly peer: NodeId;
  readonly after: number;
  readonly through: number;
}

export interface History {
  read(readSet: ReadSet): Promise<Rows>;
  /** The rows about one transfer or withdrawal. Ledger entries come in the order in which they were posted. */
  factsAbout(reference: string): Promise<Fact[]>;
  /** Messages with this id: at least those enqueued at one of these times, or just before or after. */
  enqueuedAround(id: string, times: readonly number[]): Promise<Enqueued[]>;
  /** The messages with this id that lie in the given span of numbers, in the queue to `numbers.peer`. */
  enqueuedAmong(id: string, numbers: Advance): Promise<Enqueued[]>;
  /** When this node processed message number `seq` from `peer`, or undefined if it has not yet. */
  processedAt(peer: NodeId, seq: number): Promise<number | undefined>;
  advancesAt(time: number): Promise<Advance[]>;
}

/** Runs `work` on a snapshot of one node's history. */
export type Histories = <Result>(node: NodeId, work: (history: History) => Promise<Result>) => Promise<Result>;
