import type { CrashPoint } from '../model/crash-points.ts';
import type { Fault, Remedy } from '../model/faults.ts';
import type { NetworkDefinition, NodeId } from '../model/network.ts';
import type { NodeEvent, Timed } from '../report/events.ts';
import type { BrokerSettings, NodeFaults } from './node-process.ts';
import type { Pace } from './pace.ts';

export interface NodeProcess {
  readonly id: NodeId;
  /** Running, ready and not paused. */
  readonly up: boolean;
  /** Only a node in another container can be `unreachable`. */
  readonly state: 'starting' | 'running' | 'paused' | 'stopped' | 'unreachable';
  readonly pid: number | null;
  /** Stays the same across restarts. */
  readonly url: string;
  readonly restarts: number;
  readonly faults: NodeFaults;
  /** Set while the node's container does not answer. No fault can then be injected into the node, or lifted. */
  readonly remedy?: Remedy | undefined;
}

/** What the page may do to a node, beyond the faults of the API. */
export type Steering =
  /** Slows or holds messages. This lasts only while a page is watching, so no message stays held for ever. */
  | { readonly type: 'pace'; readonly pace: Pace }
  | { readonly type: 'let-through'; readonly peer: NodeId }
  /** Cancels the crash that was requested at `point`, or every requested crash if `point` is left out. */
  | { readonly type: 'disarm'; readonly point?: CrashPoint | undefined };

/** What the API server needs from the supervisor that runs the nodes' processes, or from one in each container. */
export interface NetworkControl {
  readonly definition: NetworkDefinition;
  readonly databaseUrls: ReadonlyMap<NodeId, string>;
  readonly embedded: boolean;
  /** The most connections that one pool may open to a database. */
  readonly poolSize?: number;
  readonly broker: BrokerSettings;
  /** Handlers from a user's module run or have run on this data, so the protocol's guarantees cannot be assumed. */
  readonly replacedHandlers?: boolean;
  /** The state of one node's process. Unlike `nodes`, this is not held up by another node that is slow to answer. */
  node(id: NodeId): Promise<NodeProcess>;
  nodes(): Promise<NodeProcess[]>;
  /** If a server is down because of its container, the command that brings the container back. */
  remedyFor?(server: 'broker' | { readonly databaseOf: NodeId }): Promise<Remedy | undefined>;
  /** Resolves once the fault is in force. */
  inject(fault: Fault): Promise<void>;
  steer(node: NodeId, steering: Steering): Promise<void>;
  /** Returns a function that stops watching. Nodes report events only while somebody watches. */
  watch(listener: (event: Timed<NodeEvent>) => void): () => void;
}
