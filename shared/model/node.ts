import { type Network, type NodeId, peersOf } from './network.ts';

/**
 * What a sender keeps in memory about one queue. A crash may safely lose it, because the receiver's NQ says where to
 * continue.
 */
export interface Sender {
  /** `probing` until the receiver has said where it is. */
  state: 'probing' | 'streaming';
  /** The incarnation of the peer's database, as its latest packet gave it. */
  peerIncarnation: string | null;
  /** The incarnation of this node's database, at the latest probe. */
  ownIncarnation: string | null;
  /** The latest incarnation of this node's database in which the peer reported an NQ that agrees with the outbox. */
  agreedInIncarnation: string | null;
  /** The last number handed to the broker. Sent is not delivered. */
  sent: number;
  /** The last number of each range that no answer covers yet, rising. */
  inFlight: number[];
  /**
   * The NQ from which messages were last resent. One loss causes several requests to resend, and only the first is
   * acted on.
   */
  resentFrom: number | null;
  /** How long the probes since the last answer have been given, in all. */
  silentMs: number;
}

/** A running node's memory: plain data, so that the explorer can copy and compare it. */
export interface Node {
  readonly id: NodeId;
  readonly network: Network;
  readonly senders: Map<NodeId, Sender>;
  /** The incarnation for which a timer has been set to stop waiting for peers that do not answer. */
  waitingInIncarnation?: string | undefined;
  /** What else a lab's handlers remember. It is replaced, and never changed in place. */
  notes?: Readonly<Record<string, unknown>> | undefined;
}

export function newNode(network: Network, id: NodeId): Node {
  const newSender = (): Sender => ({
    state: 'probing',
    peerIncarnation: null,
    ownIncarnation: null,
    agreedInIncarnation: null,
    sent: 0,
    inFlight: [],
    resentFrom: null,
    silentMs: 0,
  });
  return { id, network, senders: new Map(peersOf(network, id).map((peer) => [peer, newSender()])) };
}

export function senderTo(node: Node, peer: NodeId): Sender {
  const sender = node.senders.get(peer);
  if (!sender) throw new Error(`${node.id} has no queue to ${peer}`);
  return sender;
}
