import type { CrashPoint } from './crash-points.ts';
import type { NodeId } from './network.ts';
import type { Pace } from './pace.ts';

export const nodeFaultTypes = ['kill', 'stop', 'start', 'pause', 'resume', 'cut', 'heal'] as const;
export const misdeliveryTypes = ['drop', 'duplicate', 'delay'] as const;

export type MisdeliveryType = (typeof misdeliveryTypes)[number];

export type Fault =
  | { readonly type: (typeof nodeFaultTypes)[number]; readonly node: NodeId }
  | { readonly type: 'crash-at'; readonly node: NodeId; readonly point: CrashPoint }
  | { readonly type: MisdeliveryType; readonly queue: string; readonly rate: number }
  | { readonly type: 'wipe-broker' };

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
