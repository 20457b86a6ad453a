import type { NodeProcess, Steering } from '../../../shared/control/network-control.ts';
import type { NodeFaults } from '../../../shared/control/node-process.ts';
import type { CrashPoint } from '../../../shared/model/crash-points.ts';
import type { MisdeliveryType, nodeFaultTypes } from '../../../shared/model/faults.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { NodeEvent, Timed } from '../../../shared/report/events.ts';

/** A fault that the node carries out on itself, as opposed to a signal sent to its process. */
export type InnerFault =
  | Extract<Steering, { type: 'pace' | 'disarm' }>
  | { readonly type: 'cut' | 'heal' }
  | { readonly type: 'crash-at'; readonly point: CrashPoint }
  | { readonly type: MisdeliveryType; readonly peer: NodeId; readonly rate: number };

/** Any fault or command that can be given to the keeper of one node. */
export type KeeperFault =
  InnerFault | Steering | { readonly type: Exclude<(typeof nodeFaultTypes)[number], InnerFault['type']> };

/** A keeper starts, stops and watches one node's process, and injects its faults. It may be in another container. */
export interface Keeper {
  describe(): Promise<NodeProcess>;
  /** Resolves once the fault is in force. */
  inject(fault: KeeperFault): Promise<void>;
  /** Calls `listener` with each of the node's events. Returns a function that stops watching. */
  watch(listener: (event: Timed<NodeEvent>) => void): () => void;
}

export function withFault(faults: NodeFaults, fault: InnerFault): NodeFaults {
  if (fault.type === 'pace') return { ...faults, pace: fault.pace };
  if (fault.type === 'disarm') {
    return { ...faults, crashAt: faults.crashAt.filter((point) => point !== (fault.point ?? point)) };
  }
  if ('point' in fault) return { ...faults, crashAt: [...new Set([...faults.crashAt, fault.point])] };
  if ('peer' in fault) {
    const others = faults.misdeliveries.filter(({ peer, type }) => peer !== fault.peer || type !== fault.type);
    return { ...faults, misdeliveries: fault.rate > 0 ? [...others, fault] : others };
  }
  return { ...faults, cut: fault.type === 'cut' };
}
