import type { NodeId } from '../model/network.ts';
import type { AuditSource, Awaitable, Sources } from './source.ts';

// An audit does no I/O. It yields what it wants to read, so it runs over PostgreSQL and in memory alike.

export interface Read<Result = unknown> {
  readonly node: NodeId;
  /** How many rows it asks for. */
  readonly rows: number;
  fetch(source: AuditSource): Awaitable<Result>;
  take(result: Result): void;
}

/** The reads of one batch may be fetched together, but are taken in order. */
export type Reading<Result = void> = Generator<readonly Read[], Result, void>;

export interface Progress {
  readonly done: number;
  readonly total: number;
}

export interface ReadOptions {
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  readonly signal?: { throwIfAborted(): void } | undefined;
}

/** Small enough that no query holds up a node whose database has only one session. */
const pageRows = 5_000;
const readsAhead = 4;

export function read<Result>(wanted: Read<Result>): Read {
  return wanted;
}

/** Cuts the numbers above `after`, up to `through`, into pages. */
export function pages(after: number, through: number, readPage: (after: number, through: number) => Read): Read[] {
  const reads: Read[] = [];
  for (let start = after; start < through; start += pageRows)
    reads.push(readPage(start, Math.min(start + pageRows, through)));
  return reads;
}

export function rowsIn(reads: readonly Read[]): number {
  return reads.reduce((sum, { rows }) => sum + rows, 0);
}

/** Fetches a few pages ahead, so that the databases work while the auditor does. */
export async function carryOut<Result>(
  reading: Reading<Result>,
  sources: Sources,
  options: ReadOptions = {},
): Promise<Result> {
  let [done, total] = [0, 0];
  for (let step = reading.next(); ; step = reading.next()) {
    if (step.done) return step.value;
    const reads = step.value;
    const fetching: Promise<unknown>[] = [];
    total += rowsIn(reads);
    for (const [index, current] of reads.entries()) {
      options.signal?.throwIfAborted();
      for (const ahead of reads.slice(index + fetching.length, index + readsAhead)) {
        const fetched = Promise.resolve(ahead.fetch(sources(ahead.node)));
        fetched.catch(() => {}); // It is awaited in its turn, unless an earlier one has failed the audit.
        fetching.push(fetched);
      }
      current.take(await fetching.shift());
      done += current.rows;
      if (current.rows > 0) options.onProgress?.({ done, total });
    }
  }
}

/** For sources that answer at once, such as the simulator's. */
export function carryOutNow<Result>(reading: Reading<Result>, sources: Sources): Result {
  for (let step = reading.next(); ; step = reading.next()) {
    if (step.done) return step.value;
    for (const current of step.value) current.take(current.fetch(sources(current.node)));
  }
}
