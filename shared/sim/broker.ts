import type { NodeId } from '../model/network.ts';
import type { Packet } from '../model/packets.ts';
import { type PacketMove, packetKind } from './moves.ts';

/** Holds packets until a move delivers or loses them. It promises no order. */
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

  /** The packet that a move names. If there are fewer of its like than the move expects, the newest. */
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

  /** The move that names this packet, or undefined if it has left the broker. */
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
