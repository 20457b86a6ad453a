import type { Position, QueuedMessage } from './messages.ts';
import type { NodeId } from './network.ts';

// A packet is one broker job. Any packet may be lost, repeated or overtaken.

interface Addressed {
  readonly from: NodeId;
  readonly to: NodeId;
}

export interface LinkHeader extends Addressed {
  /** The network's identity. */
  readonly identity: string;
  /** The present incarnation of the database of `from`. */
  readonly incarnation: string;
  /** The incarnation of the database of `to`, as `from` last heard it. Null if it has heard nothing since it started. */
  readonly toIncarnation: string | null;
  /** Only from the clearing bank to an ATM. */
  readonly haltedBanks?: readonly NodeId[] | undefined;
  /** The NQ that `from` keeps for the queue from `to`. */
  readonly processed: Position;
}

/** Consecutive messages of one queue. A range with none is a probe. */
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

/** From the halted end of a link: "Does your outbox hold what I have processed?" */
export interface CheckPacket extends LinkHeader {
  readonly type: 'check';
  readonly haltToken: string;
}

export interface VerdictPacket extends LinkHeader {
  readonly type: 'verdict';
  /** How a database has lost commits, or null if `from` knows of no such loss. */
  readonly lost: string | null;
  /** Whose database that is. Unless given, it is that of `from`. */
  readonly lostBy?: NodeId | undefined;
  /** If this answers a check, the halt token that the check carried. */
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
