import type { NetworkDefinition, NodeId } from '../model/network.ts';
import { carriesMessages, type Packet } from '../model/packets.ts';
import type { Call } from './calls.ts';

// A move is one action of the simulator, such as a request, a delivery or a crash. A run is a setup and a list of
// moves. Nothing else is random, so the same list always gives the same run.

export interface Setup {
  readonly network: NetworkDefinition;
  /** Nodes that run a second process (worker) on their database from the start. */
  readonly secondWorkers?: readonly NodeId[] | undefined;
  /** If true, the run begins as the nodes start. Otherwise they have first joined the network and become idle. */
  readonly coldStart?: boolean | undefined;
}

export interface Script {
  readonly setup: Setup;
  readonly moves: readonly Move[];
}

/** One process (worker) of a node. Workers are numbered from 0. */
export interface WorkerAddress {
  readonly node: NodeId;
  readonly worker: number;
}

export interface RequestMove extends WorkerAddress {
  readonly type: 'request';
  /** A number for the caller. A retry of the request has the same number. */
  readonly caller: number;
  readonly call: Call;
}

export interface SerialQueueMove extends WorkerAddress {
  readonly type:
    | 'step' // carry out the next I/O of the task at the front of this queue
    | 'failed-transaction' // the transaction or read fails, and nothing commits
    | 'unknown-commit'; // the transaction commits, but the worker never learns that
  readonly serialQueue: string;
}

export type PacketKind = Packet['type'] | 'probe';

/** Acts on the `index`th waiting packet of this sender and kind. Unlike an id, that survives deleting other moves. */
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

/** Restores these nodes from the last backup. The broker keeps its jobs, and an idle process may keep running. */
export interface RestoreMove {
  readonly type: 'restore';
  readonly nodes: readonly NodeId[];
}

/** Any action of the simulator. A `backup` copies every database at one instant. */
export type Move = LocalMove | PacketMove | RestoreMove | { readonly type: 'wipe-broker' | 'backup' };

export function packetKind(packet: Packet): PacketKind {
  return packet.type !== 'range' || carriesMessages(packet) ? packet.type : 'probe';
}
