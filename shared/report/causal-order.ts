import type { NodeId } from '../model/network.ts';
import type { NodeEvent, Span, Timed } from './events.ts';
import { isOwnList } from './views.ts';

/** How long an event waits for its cause, which never comes if it happened unwatched or was dropped under load. */
export const causeAwaitedMs = 500;

/**
 * Merges the nodes' events so that none comes before its cause. Each node reports its own in order, but over
 * its own pipe or connection. No clocks are compared: an event about a message waits until that message is sent.
 */
export class CausalOrder {
  readonly #tell: (event: NodeEvent) => void;
  readonly #waiting = new Map<NodeId, Timed<{ readonly event: NodeEvent }>[]>();
  readonly #sentThrough = new Map<string, number>();
  readonly #dead = new Set<NodeId>();

  constructor(tell: (event: NodeEvent) => void) {
    this.#tell = tell;
  }

  add(event: NodeEvent, nowMs: number): void {
    const waiting = this.#waiting.get(event.node) ?? [];
    this.#waiting.set(event.node, waiting);
    // A restarted node reports work a moment before it reports `ready`, so move `ready` to the front.
    if (event.type === 'ready' && this.#dead.has(event.node)) waiting.unshift({ event, atMs: nowMs });
    else waiting.push({ event, atMs: nowMs });
    this.release(nowMs);
  }

  /** Passes on every waiting event whose cause has been passed on, or which has waited long enough. */
  release(nowMs: number): void {
    for (let progress = true; progress; ) {
      progress = false;
      for (const waiting of this.#waiting.values()) {
        const [first] = waiting;
        if (!first || (this.#lacksCause(first.event) && nowMs - first.atMs < causeAwaitedMs)) continue;
        waiting.shift();
        this.#note(first.event);
        this.#tell(first.event);
        progress = true;
      }
    }
  }

  #lacksCause(event: NodeEvent): boolean {
    if (this.#dead.has(event.node)) return event.type !== 'ready' && event.type !== 'died';
    return spansTaken(event).some(({ queue, last }) => last > (this.#sentThrough.get(queue) ?? 0));
  }

  #note(event: NodeEvent): void {
    if (event.type === 'died') this.#dead.add(event.node);
    else this.#dead.delete(event.node);
    for (const { queue, last } of event.type === 'sent' ? [event.range] : spansTaken(event)) {
      this.#sentThrough.set(queue, Math.max(last, this.#sentThrough.get(queue) ?? 0));
    }
  }
}

/** The messages that an event took from the broker. Those that the clearing bank sends itself never go through it. */
function spansTaken(event: NodeEvent): readonly Span[] {
  if (event.type === 'received') return [event.range];
  return event.type === 'committed' ? event.applied.filter(({ queue }) => !isOwnList(queue)) : [];
}
