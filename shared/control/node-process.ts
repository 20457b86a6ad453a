import type { CrashPoint } from '../model/crash-points.ts';
import type { MisdeliveryType } from '../model/faults.ts';
import type { NodeId } from '../model/network.ts';
import type { NodeEvent } from '../report/events.ts';
import type { Pace } from './pace.ts';

// What a supervisor and a node's process say to each other over Node's IPC channel.

export interface BrokerSettings {
  /** `redis://`, `rediss://`, or `postgres://` for BullMQ's PostgreSQL backend. */
  readonly url: string;
  /** Keeps this network's jobs apart from everything else on the broker. */
  readonly namespace: string;
}

export interface NodeSettings {
  readonly id: NodeId;
  /** The path of the file that describes the network, as written by `writeDefinition`. */
  readonly definitionFile: string;
  /** The node creates this database if it is missing. */
  readonly databaseUrl: string;
  /** An existing database on the same server, to connect to for CREATE DATABASE. The default is `postgres`. */
  readonly serverDatabase?: string | undefined;
  /** The database is PGlite, whose one session cannot keep prepared statements apart. */
  readonly embedded: boolean;
  /** The size of its pool of database connections. */
  readonly maxConnections?: number | undefined;
  readonly broker: BrokerSettings;
  readonly host: string;
  /** The port for the node's HTTP API. With 0, the system picks a free one. */
  readonly port: number;
  /** If set, callers of the node's HTTP API must send this bearer token. */
  readonly token?: string | undefined;
  readonly logLevel: string;
  /** The path of a module whose default export is a `Partial<Handlers>`, run in place of the real ones. */
  readonly handlersModule?: string | undefined;
}

export type SupervisorMessage =
  /** A process loads its code and then waits for this message, so a spare process can be started ahead of need. */
  | { readonly type: 'run'; readonly settings: NodeSettings; readonly faults: NodeFaults }
  /** The node replies with `faults-set` once the faults are in force. */
  | { readonly type: 'set-faults'; readonly faults: NodeFaults }
  /** Where there is no SIGSTOP: the process blocks until a byte arrives on its standard input, or that closes. */
  | { readonly type: 'freeze' }
  /** In step-by-step mode, tells the node to send the messages that it is holding back for this peer. */
  | { readonly type: 'let-through'; readonly peer: NodeId }
  /** Turns the node's reporting of events on or off. Reporting is off at the start. */
  | { readonly type: 'watch'; readonly watching: boolean };

export type NodeMessage =
  | { readonly type: 'loaded' }
  /** The database is out of reach. The node keeps trying. */
  | { readonly type: 'waiting'; readonly reason: string }
  /** The node takes requests, whether or not it has reached the broker. */
  | { readonly type: 'ready'; readonly port: number }
  /** The node cannot start, and trying again would not help. The process exits with status 2. */
  | { readonly type: 'refused'; readonly reason: string }
  | { readonly type: 'faults-set' }
  /** The node has reached a point at which it was told to crash, and is about to send itself SIGKILL. */
  | { readonly type: 'crashing'; readonly point: CrashPoint }
  | { readonly type: 'event'; readonly event: NodeEvent };

/** The faults that a node carries out on itself. Its supervisor keeps them across restarts. */
export interface NodeFaults {
  /** The points at which the node is to kill itself. Each is removed from the list once it has caused a crash. */
  readonly crashAt: readonly CrashPoint[];
  readonly cut: boolean;
  /** What fraction (`rate`, from 0 to 1) of the message batches for a peer to drop, duplicate or delay. */
  readonly misdeliveries: readonly { readonly peer: NodeId; readonly type: MisdeliveryType; readonly rate: number }[];
  readonly pace: Pace;
}

export const noFaults: NodeFaults = { crashAt: [], cut: false, misdeliveries: [], pace: 'normal' };
