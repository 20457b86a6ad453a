import type { Books } from '../../shared/model/books.ts';
import { Unavailable } from '../../shared/model/errors.ts';
import { limits } from '../../shared/model/limits.ts';
import type { ReadSet } from '../../shared/model/store.ts';

/**
 * Waiting requests are checked this often, because this process is not told of commits that a second process of the
 * node makes.
 */
const recheckMs = 250;

type KeyedReadSet = Pick<ReadSet, 'transfers' | 'steps' | 'withdrawals'>;

interface Watcher {
  readonly readSet: KeyedReadSet;
  readonly deadlineMs: number;
  readonly done: (books: Books) => boolean;
  readonly resolve: (books: Books) => void;
  readonly reject: (error: unknown) => void;
}

/** API requests that wait for something to be committed. However many there are, they share one read per commit. */
export class Watchers {
  readonly #read: (readSet: ReadSet) => Promise<Books>;
  readonly #watchers = new Set<Watcher>();
  /** The requests that have not been checked yet. When one arrives, only these are checked. */
  #newcomers: Watcher[] = [];
  #timer: NodeJS.Timeout | undefined;
  #reading = false;
  #stale = false;

  constructor(read: (readSet: ReadSet) => Promise<Books>) {
    this.#read = read;
  }

  get size(): number {
    return this.#watchers.size;
  }

  checkRoom(): void {
    if (this.#watchers.size >= limits.maxWaitingPolls)
      throw new Unavailable('Too many callers are waiting. Ask again.');
  }

  /** Rereads the rows in `readSet` until `done` is true of them or time is up, and resolves with the last read. */
  until(readSet: KeyedReadSet, done: (books: Books) => boolean, waitMs: number): Promise<Books> {
    return new Promise((resolve, reject) => {
      const watcher = { readSet, done, deadlineMs: performance.now() + waitMs, resolve, reject };
      this.#watchers.add(watcher);
      this.#newcomers.push(watcher);
      if (!this.#reading) void this.#checkWhileDue();
    });
  }

  wake(): void {
    this.#stale = true;
    if (!this.#reading && this.#watchers.size > 0) void this.#checkWhileDue();
  }

  async #checkWhileDue(): Promise<void> {
    this.#reading = true;
    while ((this.#stale || this.#newcomers.length > 0) && this.#watchers.size > 0) {
      const due = this.#stale ? [...this.#watchers] : this.#newcomers;
      this.#stale = false;
      this.#newcomers = [];
      await this.#check(due);
    }
    this.#reading = false;
    if (this.#watchers.size === 0) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.wake();
    }, recheckMs);
  }

  async #check(watchers: Watcher[]): Promise<void> {
    const keys = (table: keyof KeyedReadSet): string[] => watchers.flatMap(({ readSet }) => readSet[table] ?? []);
    try {
      const books = await this.#read({
        transfers: keys('transfers'),
        steps: keys('steps'),
        withdrawals: keys('withdrawals'),
      });
      for (const watcher of watchers) {
        if (!watcher.done(books) && performance.now() < watcher.deadlineMs) continue;
        this.#watchers.delete(watcher);
        watcher.resolve(books);
      }
    } catch (error) {
      for (const watcher of watchers) if (this.#watchers.delete(watcher)) watcher.reject(error);
    }
  }
}
