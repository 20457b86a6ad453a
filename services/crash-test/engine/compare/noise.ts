import type { DataRow } from '../../adapters/adapter.ts';
import { isRetryColumn, looksGenerated, timeOf } from '../../adapters/values.ts';
import { columnsOf, keyOf, without, withoutColumns } from './rows.ts';
import type { DataSnapshot } from './snapshot.ts';

// Two runs with no faults never end quite alike, because ids, times and random values differ. This file learns which
// values those are, and masks them. It must not take more than that for noise: "creating" against "ready" is a race.

/** The end of a run with no faults. */
export interface CleanEnd {
  readonly snapshot: DataSnapshot;
  /** The run had the same lasting effects, step for step, as the one that the others are compared with. */
  readonly tookSameSteps: boolean;
}

export interface NoiseHints {
  /** Columns that count a worker's tries, each as `table.column`. */
  readonly counters: ReadonlySet<string>;
  /** The sequences could not be made to count from elsewhere, so their columns are noise even where the runs agree. */
  readonly masksSerials: boolean;
  /** Ends whose differences are all to be taken for noise, whatever they look like. */
  readonly overlooked: readonly DataSnapshot[];
}

/** A value that nothing else explains counts as random if it differs in all but one of this many clean runs. */
export const enoughEnds = 5;

/** Times that lie this close together, counted from the end of their runs, are the same time. */
const toleranceMs = 10 * 60_000;
const masked = '*';

/** What is noise in one table. */
export class TableNoise {
  /** Of these columns only a little is compared: whether a value is null and, for a time, how far it is from now. */
  readonly columns = new Set<string>();
  /** The columns that differ between clean runs for no known reason. */
  readonly unexplained: string[] = [];
  /** Clean runs that take the same steps leave different numbers of rows. */
  readonly variesInSize: boolean;
  readonly #name: string;
  readonly #beganAtMs: number;
  readonly #counters: ReadonlySet<string>;
  /** By column, how far from now the reference's times are. */
  readonly #distancesMs = new Map<string, number[]>();
  /** The masked keys of the rows that every clean run left alike. */
  readonly #steadyRows = new Set<string>();

  /** The first of the `ends` is the reference, with which other runs are compared. */
  constructor(name: string, ends: readonly CleanEnd[], initial: DataSnapshot, hints: NoiseHints) {
    this.#name = name;
    this.#counters = hints.counters;
    const { snapshot: reference } = ends[0] as CleanEnd;
    this.#beganAtMs = reference.takenAtMs;
    const rows = this.rowsIn(reference);
    const isSameSize = (snapshot: DataSnapshot): boolean => this.rowsIn(snapshot).length === rows.length;
    const comparable = ends.filter(({ snapshot }) => isSameSize(snapshot));
    const overlooked = hints.overlooked.filter(isSameSize);
    this.variesInSize = ends.some(({ snapshot, tookSameSteps }) => tookSameSteps && !isSameSize(snapshot));

    const { serials = [] } = reference.tables.get(name) ?? {};
    const masksSerials = hints.masksSerials && serials.length > 0 && rows.length !== this.rowsIn(initial).length;
    for (const column of columnsOf(comparable.flatMap(({ snapshot }) => this.rowsIn(snapshot)))) {
      const valuesIn = (snapshot: DataSnapshot): DataRow[] =>
        this.rowsIn(snapshot).map((row) => ({ value: row[column] ?? null }));
      const signatureOf = (snapshot: DataSnapshot): string => valuesIn(snapshot).map(keyOf).sort().join();
      const differing = comparable.filter(({ snapshot }) => signatureOf(snapshot) !== signatureOf(reference));
      if (overlooked.some((snapshot) => signatureOf(snapshot) !== signatureOf(reference))) this.columns.add(column);
      if (masksSerials && serials.includes(column)) this.columns.add(column);
      if (differing.length === 0) continue;

      const changed = differing.flatMap(({ snapshot }) => without(valuesIn(snapshot), valuesIn(reference)));
      const isGenerated = serials.includes(column) || changed.every(({ value }) => !value || looksGenerated(value));
      const isRandom = new Set(comparable.map(({ snapshot }) => signatureOf(snapshot))).size >= enoughEnds - 1;
      const isUnexplained =
        !isGenerated && !isRandom && (ends.length < enoughEnds || differing.some((end) => end.tookSameSteps));
      if (isUnexplained) this.unexplained.push(column);
      // What is left differs only where the steps did, which is a race. It stays in the comparison.
      if (isGenerated || isRandom || isUnexplained) this.columns.add(column);
    }

    const others = [...comparable.map(({ snapshot }) => snapshot), ...overlooked];
    for (const column of this.columns) this.#learnDistances(column, reference, others);
    // One column may hold a time in one row and a balance in another, as the values of a Redis hash do.
    const steadyKeyOf = (row: DataRow): string => keyOf(this.#mask(this.#withRecentTimesAlike(row, reference)));
    if (!masksSerials) for (const row of rows) this.#steadyRows.add(steadyKeyOf(row));
    for (const row of others.flatMap((other) => without(rows, this.rowsIn(other))))
      this.#steadyRows.delete(steadyKeyOf(row));
  }

  /** The columns of a snapshot in which the worker counts its tries. They are not compared at all. */
  retryColumnsIn({ tables }: DataSnapshot): string[] {
    const table = this.#name.replace(/.*\./, '');
    return columnsOf(tables.get(this.#name)?.rows ?? []).filter(
      (column) => isRetryColumn(column) || this.#counters.has(`${table}.${column}`),
    );
  }

  rowsIn(snapshot: DataSnapshot): DataRow[] {
    const { kind, rows = [] } = snapshot.tables.get(this.#name) ?? {};
    const retries = this.retryColumnsIn(snapshot);
    // A hash in Redis has a row for each of its fields.
    const isRetryField = ({ field }: DataRow): boolean =>
      (kind === 'key' || kind === 'cache') && isRetryColumn(field ?? '');
    return rows.filter((row) => !isRetryField(row)).map((row) => withoutColumns(row, retries));
  }

  maskedRowsIn(snapshot: DataSnapshot): DataRow[] {
    const rows = this.rowsIn(snapshot).map((row) => this.#withRecentTimesAlike(row, snapshot));
    if (this.columns.size === 0) return rows;
    return rows.map((row) => (this.#steadyRows.has(keyOf(this.#mask(row))) ? row : this.#mask(row, snapshot)));
  }

  /**
   * A column may hold the time of `setup` in every clean run, and be written again only after a failure, as the time of
   * the next try is. Once both times lie in the recent past, they say the same thing.
   */
  #withRecentTimesAlike(row: DataRow, { takenAtMs, jumpsMs, fastForwardedMs }: DataSnapshot): DataRow {
    const earliestMs = jumpsMs.reduce((timeMs, jumpMs) => timeMs - jumpMs, this.#beganAtMs - toleranceMs);
    const isRecent = (timeMs = 0): boolean =>
      timeMs >= earliestMs && timeMs <= takenAtMs + fastForwardedMs + toleranceMs;
    const recent = Object.keys(row).filter((column) => !this.columns.has(column) && isRecent(timeOf(row[column])));
    return { ...row, ...Object.fromEntries(recent.map((column) => [column, 'now'])) };
  }

  /** Given the row's snapshot, a time becomes its distance from now. */
  #mask(row: DataRow, snapshot?: DataSnapshot): DataRow {
    const maskValue = (column: string, value: string | null): string | null =>
      value === null || !this.columns.has(column)
        ? value
        : snapshot
          ? this.#describeTime(column, value, snapshot)
          : masked;
    return Object.fromEntries(Object.entries(row).map(([column, value]) => [column, maskValue(column, value)]));
  }

  /** A column that comes from a clock still has a value: 60 days from now is not 30. That is, unless it is random too. */
  #learnDistances(column: string, reference: DataSnapshot, others: readonly DataSnapshot[]): void {
    const distancesMs: number[] = [];
    for (const row of this.rowsIn(reference)) {
      const distanceMs = (timeOf(row[column]) ?? Number.NaN) - reference.takenAtMs;
      if (!Number.isNaN(distanceMs) && !distancesMs.some((known) => isNear(known, distanceMs)))
        distancesMs.push(distanceMs);
    }
    if (distancesMs.length > 0) this.#distancesMs.set(column, distancesMs);
    const signatureOf = (snapshot: DataSnapshot): string =>
      this.rowsIn(snapshot)
        .map((row) => this.#describeTime(column, row[column] ?? '', snapshot))
        .sort()
        .join();
    if (others.some((other) => signatureOf(other) !== signatureOf(reference))) this.#distancesMs.delete(column);
  }

  #describeTime(column: string, value: string, { takenAtMs, jumpsMs, fastForwardedMs }: DataSnapshot): string {
    const [timeMs, expected] = [timeOf(value), this.#distancesMs.get(column)];
    if (timeMs === undefined || !expected) return masked;
    // A time was moved back by each jump that came after it was written, unless its row was locked just then.
    const movesMs = [...jumpsMs.map((_, index) => jumpsMs.slice(index).reduce((sum, jumpMs) => sum + jumpMs)), 0];
    const actualMs = timeMs - takenAtMs;
    // A worker may have written it while its own clock was ahead.
    const fits = (knownMs: number): boolean =>
      movesMs.some((moveMs) => isNear(knownMs, actualMs + moveMs, fastForwardedMs));
    const distanceMs = expected.find(fits) ?? actualMs;
    if (distanceMs <= toleranceMs && distanceMs >= -toleranceMs - (movesMs[0] ?? 0)) return 'now';
    const hours = Math.abs(distanceMs) / 3_600_000;
    const amount = hours < 48 ? `${Number(hours.toFixed(1))} hours` : `${Number((hours / 24).toFixed(2))} days`;
    return distanceMs > 0 ? `${amount} from now` : `${amount} ago`;
  }
}

const isNear = (knownMs: number, otherMs: number, mayBeLaterByMs = 0): boolean =>
  otherMs >= knownMs - toleranceMs && otherMs <= knownMs + toleranceMs + mayBeLaterByMs;
