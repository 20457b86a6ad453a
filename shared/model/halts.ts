import type { Network, NodeId } from './network.ts';
import type { Link } from './records.ts';

/**
 * Why a link (the two queues between two nodes) is stopped. A link halts when the database at one end has lost commits,
 * as after a restore from an old backup, because carrying on could lose or duplicate money.
 */
export interface Halt {
  readonly reason: string;
  /** The node whose database has lost commits. */
  readonly lostBy: NodeId;
}

type HaltColumns = Pick<Link, 'peer' | 'haltReason' | 'lostBy'>;

export function storedHalt(link: HaltColumns | undefined): Halt | undefined {
  return link?.haltReason && link.lostBy ? { reason: link.haltReason, lostBy: link.lostBy } : undefined;
}

/** The halt, if any of these links has one, which says that the node's own database has lost commits. */
export function ownLoss(self: NodeId, links: readonly HaltColumns[]): Halt | undefined {
  return storedHalt(links.find(({ lostBy }) => lostBy === self));
}

/**
 * The halt, if any, that stops a node's link to a peer. If the node's own database has lost commits, all its links are
 * stopped, even the one to itself, because repairing the database will erase whatever the node does until then.
 */
export function haltOf(self: NodeId, links: readonly HaltColumns[], peer: NodeId): Halt | undefined {
  return ownLoss(self, links) ?? storedHalt(links.find((link) => link.peer === peer));
}

/** Tells the user why the queues are stopped, and how to repair the database that lost commits. */
export function describeHalt({ banks, clearing }: Network, { reason, lostBy }: Halt): string {
  const nextStep =
    banks.includes(lostBy) && lostBy !== clearing
      ? `Run "queuebank rebuild ${lostBy}".`
      : `Stop ${lostBy} and bring its database to its last commit, or else restore every database from one backup.`;
  return `${reason} ${nextStep} See docs/backups.md.`;
}
