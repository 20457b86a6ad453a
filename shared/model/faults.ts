import type { CrashPoint } from './crash-points.ts';
import type { NodeId } from './network.ts';

/** A problem with a container that queuebank cannot fix by itself, and the command with which the user can. */
export interface Remedy {
  /** A sentence, such as "The container of B is paused." */
  readonly problem: string;
  readonly command: string;
}

export function describeRemedy({ problem, command }: Remedy): string {
  return `${problem} Run "${command}".`;
}

export const nodeFaultTypes = ['kill', 'stop', 'start', 'pause', 'resume', 'cut', 'heal'] as const;
export const misdeliveryTypes = ['drop', 'duplicate', 'delay'] as const;

export type MisdeliveryType = (typeof misdeliveryTypes)[number];

export type Fault =
  | { readonly type: (typeof nodeFaultTypes)[number]; readonly node: NodeId }
  | { readonly type: 'crash-at'; readonly node: NodeId; readonly point: CrashPoint }
  | { readonly type: MisdeliveryType; readonly queue: string; readonly rate: number }
  | { readonly type: 'wipe-broker' };
