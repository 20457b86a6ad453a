import type { NetworkDefinition, NodeId } from '../model/network.ts';
import { carriesMessages, type Packet } from '../model/packets.ts';
import type { Call } from './calls.ts';

// A run is a setup and a list of moves. The world decides nothing itself, so the same list gives the same run.

export interface Setup {
  readonly network: NetworkDefinition;
  /** Nodes that have a second worker on their database from the start. */
  readonly secondWorkers?: readonly NodeId[] | undefined;
  /** The first move meets nodes that have only just started. Otherwise they have joined and fallen idle. */
  readonly coldStart?: boolean | undefined;
}

export interface Script {
  readonly setup: Setup;
  readonly moves: readonly Move[];
}

/** One process of a node. The first is 0. */
export interface WorkerAddress {
  readonly node: NodeId;
  readonly worker: number;
}

export interface RequestMove extends WorkerAddress {
  readonly type: 'request';
  /** A retry has the same number. */
  readonly caller: number;
  readonly call: Call;
}

export interface SerialQueueMove extends WorkerAddress {
  readonly type:
    | 'step' // carry out the serial queue's next effect
    | 'failed-transaction' // the database fails it, and nothing commits
    | 'unknown-commit'; // it commits, but the worker never learns that
  readonly serialQueue: string;
}

export type PacketKind = Packet['type'] | 'probe';

/** Names a packet for `node` by its place among its like, so the name survives the removal of other moves. */
export interface PacketMove extends WorkerAddress {
  readonly type: 'deliver' | 'drop' | 'duplicate';
  readonly from: NodeId;
  readonly kind: PacketKind;
  readonly index: number;
}

/** The moves that concern one node alone. */
export type LocalMove =
  | RequestMove
  | SerialQueueMove
  | (WorkerAddress & { readonly type: 'timer'; readonly backgroundTask: string })
  | (WorkerAddress & { readonly type: 'crash' | 'start' })
  | { readonly type: 'cut' | 'heal'; readonly node: NodeId };

/** Puts the last backup back. The broker keeps its jobs. A worker that is idle may sleep through it. */
export interface RestoreMove {
  readonly type: 'restore';
  readonly nodes: readonly NodeId[];
}

/** A backup is of every database at one instant. */
export type Move = LocalMove | PacketMove | RestoreMove | { readonly type: 'wipe-broker' | 'backup' };

export function packetKind(packet: Packet): PacketKind {
  return packet.type !== 'range' || carriesMessages(packet) ? packet.type : 'probe';
}
