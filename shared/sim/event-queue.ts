interface TimedEvent<Item> {
  readonly atMs: number;
  readonly order: number;
  readonly item: Item;
}

const soonMs = 20;

/** A virtual clock and the items scheduled on it. Items due at the same time come out in the order they were added. */
export class EventQueue<Item> {
  nowMs = 0;
  // Two heaps are faster than one: most items are due soon, and need not be sorted among the many distant timers.
  readonly #soon: TimedEvent<Item>[] = [];
  readonly #later: TimedEvent<Item>[] = [];
  #added = 0;

  add(afterMs: number, item: Item): void {
    push(afterMs <= soonMs ? this.#soon : this.#later, { atMs: this.nowMs + afterMs, order: this.#added++, item });
  }

  /** Moves the clock to the next item and takes it, unless that would pass `limitMs`. */
  next(limitMs: number): Item | undefined {
    const soon = this.#soon[0];
    const later = this.#later[0];
    const first = soon && (!later || isEarlier(soon, later)) ? soon : later;
    if (!first || first.atMs > limitMs) return undefined;
    removeFirst(first === soon ? this.#soon : this.#later);
    this.nowMs = first.atMs;
    return first.item;
  }
}

// The functions below keep an array as a binary heap, with the earliest item first.

function push<Item>(heap: TimedEvent<Item>[], added: TimedEvent<Item>): void {
  let index = heap.length;
  while (index > 0) {
    const parent = heap[(index - 1) >> 1] as TimedEvent<Item>;
    if (!isEarlier(added, parent)) break;
    heap[index] = parent;
    index = (index - 1) >> 1;
  }
  heap[index] = added;
}

function removeFirst<Item>(heap: TimedEvent<Item>[]): void {
  const last = heap.pop() as TimedEvent<Item>;
  let index = 0;
  for (let child = 1; child < heap.length; child = 2 * index + 1) {
    const left = heap[child] as TimedEvent<Item>;
    const right = heap[child + 1];
    const earlier = right && isEarlier(right, left) ? right : left;
    if (!isEarlier(earlier, last)) break;
    heap[index] = earlier;
    index = earlier === left ? child : child + 1;
  }
  if (heap.length > 0) heap[index] = last;
}

function isEarlier(one: TimedEvent<unknown>, other: TimedEvent<unknown>): boolean {
  return one.atMs < other.atMs || (one.atMs === other.atMs && one.order < other.order);
}
