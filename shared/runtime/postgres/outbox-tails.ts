import { limits } from '../../model/limits.ts';
import type { Position, QueuedMessage } from '../../model/messages.ts';
import type { NodeId } from '../../model/network.ts';
import type { Changes, Needs, Rows } from '../../model/store.ts';

interface Tail {
  /** Where the last read of this queue ended. */
  readonly after: Position;
  /** What this process has committed since, with no gap. */
  readonly messages: readonly QueuedMessage[];
}

const noRows = { accounts: [], listings: [], transfers: [], steps: [], withdrawals: [] } as const;

/**
 * Keeps the messages that a sender is about to ask for, so that they need not be read back after their commit.
 * Outbox rows never change, so this is as good as a read at the time of that commit. Whatever it does not hold,
 * such as a resend, comes from the database, and so does every check of a peer's history.
 */
export class OutboxTails {
  readonly #tails = new Map<NodeId, Tail>();
  #lastCommit: Pick<Rows, 'node' | 'links'> | undefined;

  noteRead({ outbox: asked }: Needs, { outbox: found }: Rows): void {
    const end = found?.messages.at(-1) ?? found?.after;
    if (asked && asked.limit > 0 && end) this.#tails.set(asked.peer, { after: positionOf(end), messages: [] });
  }

  noteCommit(loaded: Rows, changes: Changes): void {
    const links = loaded.links.map((link) => changes.links.find(({ peer }) => peer === link.peer) ?? link);
    this.#lastCommit = { node: changes.node ?? loaded.node, links };
    for (const [peer, enqueued] of changes.enqueued) {
      const tail = this.#tails.get(peer);
      if (!tail) continue;
      const { after, messages } = tail;
      // It does not follow if a second worker, or a commit with an unknown outcome, came in between.
      const follows = enqueued[0]?.seq === after.seq + messages.length + 1;
      const receiverKeepsUp = messages.length < limits.maxRangeMessages;
      if (!follows || !receiverKeepsUp) this.#tails.delete(peer);
      else this.#tails.set(peer, { after, messages: messages.length > 0 ? messages.concat(enqueued) : enqueued });
    }
  }

  /** The rows, if all that is needed is messages from the start of a tail. */
  take({ outbox: asked, ...others }: Needs): Rows | undefined {
    if (!asked || Object.keys(others).length > 0 || !this.#lastCommit) return undefined;
    const tail = this.#tails.get(asked.peer);
    if (tail?.after.seq !== asked.after) return undefined;
    const messages = tail.messages.length > asked.limit ? tail.messages.slice(0, asked.limit) : tail.messages;
    const end = messages.at(-1);
    if (!end) return undefined;
    this.#tails.set(asked.peer, { after: positionOf(end), messages: tail.messages.slice(asked.limit) });
    return { ...this.#lastCommit, ...noRows, outbox: { after: tail.after, messages } };
  }
}

function positionOf({ seq, token }: Position): Position {
  return { seq, token };
}
