import type { NodeId } from '../../model/network.ts';
import { type Node, senderTo } from '../../model/node.ts';

/** Stops both queues shared with a peer. It needs no storing: a restart finds the same contradiction again. */
export function halt(node: Node, peer: NodeId, reason: string): void {
  const sender = senderTo(node, peer);
  sender.state = 'halted';
  sender.haltReason ??= reason;
}
