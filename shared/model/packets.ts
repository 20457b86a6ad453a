import type { Position, QueuedMessage } from './messages.ts';
import type { NodeId } from './network.ts';

// A packet is what one node sends another, as one job in the message broker. Any packet may be lost, repeated or
// overtaken. NQ, below, is the number of a queue's messages that its receiver has processed.

interface Addressed {
  readonly from: NodeId;
  readonly to: NodeId;
}

export interface LinkHeader extends Addressed {
  /** A random id that all nodes of one network share, so that packets left by an earlier network are not applied. */
  readonly identity: string;
  /** An id for the current run of the sender's database. It changes with each restore or restart of that database. */
  readonly incarnation: string;
  /** The receiver's `incarnation`, as the sender last heard it. Null if it has heard nothing since it started. */
  readonly toIncarnation: string | null;
  /** The banks whose queues are stopped because they lost commits. Only the clearing bank sets it, for an ATM. */
  readonly haltedBanks?: readonly NodeId[] | undefined;
  /** The last message that the sender of this packet has processed from its receiver. Its `seq` is NQ. */
  readonly processed: Position;
}

/** Consecutive messages of one queue. A range with no messages is called a probe: it only asks for an `Answer`. */
export interface Range extends LinkHeader {
  readonly type: 'range';
  /** The position just before the first message. */
  readonly after: Position;
  readonly messages: readonly QueuedMessage[];
}

/**
 * Tells a sender the receiver's NQ, so that it knows what to send next. It is not stored, and no transfer's status
 * depends on it.
 */
export interface Answer extends LinkHeader {
  readonly type: 'answer';
  /** The receiver saw a gap or has restarted, so what was sent after NQ may be lost. */
  readonly resend: boolean;
}

/** A node whose queues are stopped over lost commits sends this to ask whether the two databases agree again. */
export interface CheckPacket extends LinkHeader {
  readonly type: 'check';
  readonly haltToken: string;
}

export interface VerdictPacket extends LinkHeader {
  readonly type: 'verdict';
  /** A sentence that says how a database has lost commits, or null if the sender knows of no such loss. */
  readonly lost: string | null;
  /** The node whose database lost the commits. If it is left out, the sender's own did. */
  readonly lostBy?: NodeId | undefined;
  /** The random id from the `CheckPacket` that this packet answers, if any, so that an old answer is recognized. */
  readonly haltToken: string | null;
}

export type LinkPacket = Range | Answer | CheckPacket | VerdictPacket;

export interface Hello extends Addressed {
  readonly type: 'hello';
  readonly nonce: string;
}

export interface Welcome extends Addressed {
  readonly type: 'welcome';
  readonly nonce: string;
  readonly identity: string;
}

export type Packet = LinkPacket | Hello | Welcome;

export function carriesMessages(packet: Packet): packet is Range {
  return packet.type === 'range' && packet.messages.length > 0;
}
