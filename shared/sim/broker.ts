import type { NodeId } from '../model/network.ts';
import type { Packet } from '../model/packets.ts';
import { type PacketMove, packetKind } from './moves.ts';

/** The simulated message broker. It holds packets until the simulator delivers or drops them, in any order. */
export class SimulatedBroker {
  readonly #inboxes = new Map<NodeId, Packet[]>();

  constructor(nodes: readonly NodeId[]) {
    for (const node of nodes) this.#inboxes.set(node, []);
  }

  inbox(node: NodeId): Packet[] {
    // A packet for a node that does not exist goes nowhere.
    return this.#inboxes.get(node) ?? [];
  }

  packets(): Packet[] {
    return [...this.#inboxes.values()].flat();
  }

  wipe(): void {
    for (const inbox of this.#inboxes.values()) inbox.length = 0;
  }

  /** The `index`th waiting packet of this sender and kind. If there are not that many, the newest of them. */
  find({ node, from, kind, index }: PacketMove): Packet | undefined {
    let found: Packet | undefined;
    let skip = index;
    for (const packet of this.inbox(node)) {
      if (packet.from !== from || packetKind(packet) !== kind) continue;
      found = packet;
      if (skip-- === 0) break;
    }
    return found;
  }

  remove(packet: Packet): void {
    const inbox = this.inbox(packet.to);
    if (inbox[0] === packet) inbox.shift();
    else inbox.splice(inbox.indexOf(packet), 1);
  }

  /** Describes an action on this packet as a move that can be saved and replayed. Undefined if the packet is gone. */
  moveFor(type: PacketMove['type'], packet: Packet, worker = 0): PacketMove | undefined {
    const { from, to: node } = packet;
    const kind = packetKind(packet);
    let index = 0;
    for (const other of this.inbox(node)) {
      if (other === packet) return { type, node, worker, from, kind, index };
      if (other.from === from && packetKind(other) === kind) index++;
    }
    return undefined;
  }
}
