import type { Purpose } from '../../shared/model/effects.ts';
import type { MisdeliveryType } from '../../shared/model/faults.ts';
import type { QueuedMessage } from '../../shared/model/messages.ts';
import { formatCents } from '../../shared/model/money.ts';
import type { NodeId } from '../../shared/model/network.ts';
import { carriesMessages, type Packet, type Range } from '../../shared/model/packets.ts';
import { type Changes, didWork } from '../../shared/model/store.ts';
import type { NodeEvent, Span } from '../../shared/runtime/node-events.ts';
import type { NodeMessage } from '../../shared/runtime/node-process.ts';

const flushAfterMs = 50;
const maxEventsPerFlush = 40;
const maxEntriesPerEvent = 6;

function spanOf(peer: NodeId, messages: readonly QueuedMessage[]): Span {
  return { peer, first: messages[0]?.seq ?? 0, last: messages.at(-1)?.seq ?? 0 };
}

/** Tells the supervisor what this node does, while somebody watches. Under load it sends a sample. */
export class EventReporter {
  node: NodeId = '';
  watching = false;
  readonly #tell: (message: NodeMessage) => unknown;
  #events: NodeEvent[] = [];
  #dropped = 0;

  constructor(tell: (message: NodeMessage) => unknown) {
    this.#tell = tell;
  }

  committed(purpose: Purpose, changes: Changes): void {
    if (!this.watching || !(didWork(changes) || changes.links.length > 0)) return;
    this.#add({
      ...this.#stamp(),
      type: 'committed',
      purpose,
      enqueued: [...changes.enqueued].map(([peer, messages]) => spanOf(peer, messages)),
      links: changes.links.map(({ peer, nq, skipped }) => ({ peer, nq, skipped })),
      entries: changes.entries.slice(-maxEntriesPerEvent).map(({ account, kind, reference, amount, balance }) => ({
        account,
        kind,
        reference,
        amount: formatCents(amount),
        balance: formatCents(balance),
      })),
    });
  }

  range(type: 'sent' | 'received', packet: Packet): void {
    if (!this.watching || !carriesMessages(packet)) return;
    this.#add({ ...this.#stamp(), type, range: spanOf(type === 'sent' ? packet.to : packet.from, packet.messages) });
  }

  misdelivered(how: MisdeliveryType, { to, messages }: Range): void {
    if (this.watching) this.#add({ ...this.#stamp(), type: 'misdelivered', how, range: spanOf(to, messages) });
  }

  flush(): void {
    if (this.#events.length === 0) return;
    this.#tell({ type: 'events', events: this.#events, dropped: this.#dropped });
    this.#events = [];
    this.#dropped = 0;
  }

  #stamp(): { node: NodeId; atMs: number } {
    return { node: this.node, atMs: Date.now() };
  }

  #add(event: NodeEvent): void {
    if (this.#events.length === 0) setTimeout(() => this.flush(), flushAfterMs);
    if (this.#events.length < maxEventsPerFlush) this.#events.push(event);
    else this.#dropped += 1;
  }
}
