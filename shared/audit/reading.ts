import type { NodeId } from '../model/network.ts';
import type { AuditSource, Awaitable, Sources } from './source.ts';

// An audit does no I/O itself. It yields the reads that it wants, so the same code audits PostgreSQL and the simulator.

export interface Read<Result = unknown> {
  readonly node: NodeId;
  /** How many rows this read asks for, which is used to report progress. */
  readonly rows: number;
  fetch(source: AuditSource): Awaitable<Result>;
  take(result: Result): void;
}

/** A generator of batches of reads. A batch may be fetched in parallel, but `take` is called in the batch's order. */
export type Reading<Result = void> = Generator<readonly Read[], Result, void>;

export interface Progress {
  readonly done: number;
  readonly total: number;
}

export interface ReadOptions {
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  readonly signal?: { throwIfAborted(): void } | undefined;
}

/** A page is kept small so that reading it does not hold up a node on PGlite, which runs one query at a time. */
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

/** Runs an audit's reads. It fetches a few pages ahead, so that the databases work while the auditor does. */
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
        fetched.catch(() => {}); // Avoids an unhandled rejection. The error is thrown when this read is awaited.
        fetching.push(fetched);
      }
      current.take(await fetching.shift());
      done += current.rows;
      if (current.rows > 0) options.onProgress?.({ done, total });
    }
  }
}

/** Like `carryOut`, but synchronous, for sources that answer at once, such as the simulator's. */
export function carryOutNow<Result>(reading: Reading<Result>, sources: Sources): Result {
  for (let step = reading.next(); ; step = reading.next()) {
    if (step.done) return step.value;
    for (const current of step.value) current.take(current.fetch(sources(current.node)));
  }
}
