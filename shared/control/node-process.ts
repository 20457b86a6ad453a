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
  /** A file written by `writeDefinition`. */
  readonly definitionFile: string;
  /** The node creates this database if it is missing. */
  readonly databaseUrl: string;
  /** The database on that server from which it does so. Default `postgres`. */
  readonly serverDatabase?: string | undefined;
  /** The database is PGlite, whose one session cannot keep prepared statements apart. */
  readonly embedded: boolean;
  /** The size of its pool of database connections. */
  readonly maxConnections?: number | undefined;
  readonly broker: BrokerSettings;
  readonly host: string;
  /** 0 picks a free one. */
  readonly port: number;
  /** Required of callers when set. */
  readonly token?: string | undefined;
  readonly logLevel: string;
  /** The path of a module whose default export is a `Partial<Handlers>`, run in place of the real ones. */
  readonly handlersModule?: string | undefined;
}

export type SupervisorMessage =
  /** A process loads its code and then waits for this, so a spare one can stand ready. */
  | { readonly type: 'run'; readonly settings: NodeSettings; readonly faults: NodeFaults }
  /** Answered by `faults-set` once in force. */
  | { readonly type: 'set-faults'; readonly faults: NodeFaults }
  /** Where there is no SIGSTOP: the process blocks until a byte arrives on its standard input, or that closes. */
  | { readonly type: 'freeze' }
  /** At the pace `step`, sends what waits for that peer. */
  | { readonly type: 'let-through'; readonly peer: NodeId }
  /** Turns events on or off. They start off. */
  | { readonly type: 'watch'; readonly watching: boolean };

export type NodeMessage =
  | { readonly type: 'loaded' }
  /** The database is out of reach. The node keeps trying. */
  | { readonly type: 'waiting'; readonly reason: string }
  /** The node takes requests, whether or not it has reached the broker. */
  | { readonly type: 'ready'; readonly port: number }
  /** Starting again would not help. The process exits with status 2. */
  | { readonly type: 'refused'; readonly reason: string }
  | { readonly type: 'faults-set' }
  /** The process sends itself SIGKILL next. */
  | { readonly type: 'crashing'; readonly point: CrashPoint }
  | { readonly type: 'event'; readonly event: NodeEvent };

/** The faults that a node carries out on itself. Its supervisor keeps them across restarts. */
export interface NodeFaults {
  /** Each is disarmed once it has fired. */
  readonly crashAt: readonly CrashPoint[];
  readonly cut: boolean;
  /** Shares of the ranges sent to a peer, from 0 to 1. */
  readonly misdeliveries: readonly { readonly peer: NodeId; readonly type: MisdeliveryType; readonly rate: number }[];
  readonly pace: Pace;
}

export const noFaults: NodeFaults = { crashAt: [], cut: false, misdeliveries: [], pace: 'normal' };
