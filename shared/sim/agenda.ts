interface Appointment<Item> {
  readonly atMs: number;
  readonly order: number;
  readonly item: Item;
}

/** A virtual clock and what is due on it, as a binary heap. Ties go to whatever was added first. */
export class Agenda<Item> {
  nowMs = 0;
  readonly #heap: Appointment<Item>[] = [];
  #added = 0;

  add(afterMs: number, item: Item): void {
    const heap = this.#heap;
    const added = { atMs: this.nowMs + afterMs, order: this.#added++, item };
    let index = heap.length;
    while (index > 0) {
      const parent = heap[(index - 1) >> 1] as Appointment<Item>;
      if (!isEarlier(added, parent)) break;
      heap[index] = parent;
      index = (index - 1) >> 1;
    }
    heap[index] = added;
  }

  /** Moves the clock to the next item and takes it, unless that would pass `limitMs`. */
  next(limitMs: number): Item | undefined {
    const heap = this.#heap;
    const first = heap[0];
    if (!first || first.atMs > limitMs) return undefined;
    const last = heap.pop() as Appointment<Item>;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      const left = heap[child] as Appointment<Item>;
      const right = heap[child + 1];
      const earlier = right && isEarlier(right, left) ? right : left;
      if (!isEarlier(earlier, last)) break;
      heap[index] = earlier;
      index = earlier === left ? child : child + 1;
    }
    if (heap.length > 0) heap[index] = last;
    this.nowMs = first.atMs;
    return first.item;
  }
}

function isEarlier(one: Appointment<unknown>, other: Appointment<unknown>): boolean {
  return one.atMs < other.atMs || (one.atMs === other.atMs && one.order < other.order);
}
