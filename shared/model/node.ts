import { type Network, type NodeId, peersOf } from './network.ts';

/**
 * What a sender keeps in memory about one queue. A crash may safely lose it, because the receiver stores NQ, the number
 * of messages that it has processed, and tells the sender to continue from there.
 * An incarnation is an id for one run of a database. It changes when the database is restored or its server restarts.
 */
export interface Sender {
  /** `probing` while the sender is still asking for the receiver's NQ, and `streaming` once it may send messages. */
  state: 'probing' | 'streaming';
  /** The incarnation of the peer's database, as its latest packet gave it. */
  peerIncarnation: string | null;
  /** The incarnation of this node's database when it last sent a probe (a packet that asks for the receiver's NQ). */
  ownIncarnation: string | null;
  /** The latest incarnation of this node's database in which the peer reported an NQ that agrees with the outbox. */
  agreedInIncarnation: string | null;
  /** The number of the last message handed to the broker, which may yet lose it. */
  sent: number;
  /** For each batch that was sent and is not yet acknowledged, the number of its last message, in rising order. */
  inFlight: number[];
  /**
   * The NQ from which messages were last resent. One loss causes several requests to resend, and only the first is
   * acted on.
   */
  resentFrom: number | null;
  /** The sum of the time-outs of all the probes sent since the receiver last answered. */
  silentMs: number;
}

/** A running node's memory. It is plain data, so that the explorer, which tries every order of events, can copy it. */
export interface Node {
  readonly id: NodeId;
  readonly network: Network;
  readonly senders: Map<NodeId, Sender>;
  /** The incarnation for which a timer has been set to stop waiting for peers that do not answer. */
  waitingInIncarnation?: string | undefined;
  /** Anything else that a student's handlers keep in memory. Replace the object; never change it in place. */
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
