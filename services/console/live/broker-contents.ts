import type { FilledSpan, NetworkEvent } from '../../../shared/report/events.ts';
import { joinSpans } from '../../../shared/report/views.ts';

/** Works out from events which batches of messages are in the broker: sent, but not received, lost or wiped. */
export class BrokerContents {
  #ranges: FilledSpan[] = [];
  /** For each queue, the number of the last message that is known to have been sent. */
  readonly #sentThrough = new Map<string, number>();

  hear(event: NetworkEvent): void {
    if (event.type === 'fault' && event.fault.type === 'wipe-broker') this.#ranges = [];
    if (!('range' in event) || (event.type === 'misdelivered' && event.how !== 'drop')) return;
    const { queue, first, last } = event.range;
    this.#ranges = this.#ranges.filter((range) => range.queue !== queue || range.first < first || range.last > last);
    if (event.type !== 'sent') return;
    this.#ranges.push(event.range);
    this.catchUp(queue, last, false);
  }

  /** Adds the messages, up to number `sent`, that went out while no page was open to receive the events. */
  catchUp(queue: string, sent: number, stillThere: boolean): void {
    const first = (this.#sentThrough.get(queue) ?? 0) + 1;
    if (sent < first) return;
    this.#sentThrough.set(queue, sent);
    if (stillThere) this.#ranges.push({ queue, first, last: sent, messages: [] });
  }

  /** The messages still in the broker. Those up to number `nq` are processed, so are gone even if no event said so. */
  waiting(queue: string, nq: number): FilledSpan | null {
    this.#ranges = this.#ranges.filter((range) => range.queue !== queue || range.last > nq);
    const joined = joinSpans(this.#ranges.filter((range) => range.queue === queue));
    return joined && { ...joined, first: Math.max(joined.first, nq + 1) };
  }
}
