import type { Picture, Totals } from '../api/live.ts';
import type { Client } from '../client/client.ts';
import type { Steering } from '../control/network-control.ts';
import type { NetworkDefinition, NodeId } from '../model/network.ts';
import type { Sender } from '../model/node.ts';
import type { NetworkEvent, NodeEvent } from '../report/events.ts';

/** As much of the API as the page and its traffic use. */
export type LiveClient = Pick<Client, 'transfer' | 'batch' | 'withdraw' | 'fault' | 'accounts' | 'statement'> &
  Pick<Client, 'getTransfer' | 'transfers' | 'timeline' | 'withdrawalTimeline'> & { liftFaults(): Promise<unknown> };

export interface SenderReading extends Pick<Sender, 'state' | 'sent'> {
  readonly from: NodeId;
  readonly to: NodeId;
  readonly rangesInFlight: number;
}

export interface NetworkReading {
  readonly picture: Picture;
  readonly transferCount: number;
  /** The clearing bank's queue to itself, of money that waits to be released. */
  readonly ownList: { readonly head: number; readonly nq: number };
  /** Those of the nodes that run and reach the broker. May be empty unless `stepping` was asked for. */
  readonly senders: readonly SenderReading[];
}

export interface DatedTotals {
  readonly totals: Totals;
  /** By `steadyNowMs`. */
  readonly asOfMs: number;
}

export interface ReadingOptions {
  /** Messages move too fast to be read. */
  readonly busy: boolean;
  readonly stepping: boolean;
}

/** What stands behind a page: real processes, or the simulator. Everything else in this folder serves both. */
export interface LiveNetwork {
  readonly definition: NetworkDefinition;
  readonly mostTransfersPerSecond: number;
  /** A repeated key is known to move no more money. */
  readonly honoursKeys: boolean;
  client(signal?: AbortSignal): LiveClient;
  /** Each node's events come in order. Returns a function that stops watching. */
  watch(listener: (event: NodeEvent) => void): () => void;
  /** Gets every event back in causal order, and every intervention whether or not anybody watches. */
  hear?(event: NetworkEvent): void;
  read(options: ReadingOptions): Promise<NetworkReading>;
  /** Undefined if there are no figures yet. Under load they may be seconds old. */
  totals(): Promise<DatedTotals | undefined>;
  steer(node: NodeId, steering: Steering): Promise<void>;
  /** For errors that have no caller to go to. */
  warn(error: unknown): void;
}
