import type { Message } from '../model/messages.ts';
import type { NodeId } from '../model/network.ts';
import type { Entry, TransferStep } from '../model/records.ts';
import type { ReadSet, Rows } from '../model/store.ts';

// What a timeline reads of one node. Times are in microseconds, and the rows of one transaction share theirs.

/** A row that names a transfer or a withdrawal. */
export type Fact = { readonly at: number } & ( // Its own row was written, or last changed.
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

/** One transaction took the NQ of the queue from `peer` from `after` to `through`. */
export interface Advance {
  readonly peer: NodeId;
  readonly after: number;
  readonly through: number;
}

export interface History {
  read(readSet: ReadSet): Promise<Rows>;
  /** Entries come in the order of their posting. */
  factsAbout(reference: string): Promise<Fact[]>;
  /** Messages with this id: at least those enqueued at one of these times, or just before or after. */
  enqueuedAround(id: string, times: readonly number[]): Promise<Enqueued[]>;
  /** Messages with this id, among those numbers of the queue to `peer`. */
  enqueuedAmong(id: string, numbers: Advance): Promise<Enqueued[]>;
  /** When NQ reached or passed this number, if it has. */
  processedAt(peer: NodeId, seq: number): Promise<number | undefined>;
  advancesAt(time: number): Promise<Advance[]>;
}

/** Lends a node's history as it is at one instant. */
export type Histories = <Result>(node: NodeId, work: (history: History) => Promise<Result>) => Promise<Result>;
