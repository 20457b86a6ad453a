import { plural } from '../../../../shared/report/figures.ts';
import type { DataRow, DataTable } from '../../adapters/adapter.ts';
import { timeOf } from '../../adapters/values.ts';
import { type CleanEnd, type NoiseHints, TableNoise } from './noise.ts';
import { differingColumns, keyOf, listDifference, nearest, show, without } from './rows.ts';
import type { DataSnapshot } from './snapshot.ts';

/** How a run's end differs from what it should be. */
export interface Mismatch {
  readonly summary: string;
  readonly rows: readonly string[];
  /** Something was done twice, which no waiting will mend. */
  readonly twice: boolean;
  /** The tables that differ, the most telling first. There are none for a test's own `expect`. */
  readonly differences: readonly Difference[];
}

export interface Difference {
  readonly table: string;
  readonly kind: DataTable['kind'];
  readonly extra: readonly DataRow[];
  readonly missing: readonly DataRow[];
  readonly summary: string;
  /** `rows` means that a row stands twice, and `amount` that a number has gone too far. */
  readonly twice: 'rows' | 'amount' | undefined;
  /** A row is in a state between its first and its last, such as "running", where a sweep could find it. */
  readonly isHalfDone?: boolean;
  /** The lower it is, the more the difference tells. */
  readonly rank: number;
}

export const plainMismatch = (summary: string, rows: readonly string[] = []): Mismatch => ({
  summary,
  rows,
  twice: false,
  differences: [],
});

export function mismatchOf(found: readonly Difference[]): Mismatch | undefined {
  const differences = found.toSorted((a, b) => a.rank - b.rank);
  // With debits and credits, a balance also goes too far when an item is missing. Then some other table is behind.
  const isNothingBehind = found.every(({ twice, extra, missing }) => twice || extra.length > missing.length);
  const twice = found.some((one) => one.twice === 'rows' || (one.twice === 'amount' && isNothingBehind));
  const rows = found.flatMap(({ table, extra, missing }) => listDifference(table, extra, missing));
  return differences[0] && { summary: differences[0].summary, rows, twice, differences };
}

/** One idempotency key for two different calls is wrong whatever else the test expects, and even with no fault. */
export function reusedKeyIn({ tables }: DataSnapshot): Mismatch | undefined {
  const [table, found] = [...tables].find(([, { kind, rows }]) => kind === 'reused-keys' && rows.length > 0) ?? [];
  if (!table || !found) return undefined;
  const summary = `the idempotency key \`${show(found.rows[0]?.key)}\` is sent with two different calls, and a real service refuses the second`;
  return mismatchOf([{ table, kind: found.kind, extra: found.rows, missing: [], summary, twice: 'rows', rank: 0 }]);
}

/** Compares the end of a run with that of a run with no faults, which is called the reference. */
export class Comparison {
  readonly reference: DataSnapshot;
  /** The data before the work. */
  readonly initial: DataSnapshot;
  /** Tables in which a fault rightly leaves more rows, such as one to which each start of a worker adds a row. */
  readonly mayGrow = new Set<string>();
  /** Tables from which a worker deletes old rows, so that they may lack some once time has passed. */
  readonly pruned = new Set<string>();
  /** Tables to which a worker adds rows even when it has no work. They are not compared. */
  readonly logs = new Set<string>();
  readonly #ends: CleanEnd[];
  readonly #noise = new Map<string, TableNoise>();
  #hints: NoiseHints = { counters: new Set(), masksSerials: false, overlooked: [] };

  constructor(reference: DataSnapshot, initial: DataSnapshot) {
    this.reference = reference;
    this.initial = initial;
    this.#ends = [{ snapshot: reference, tookSameSteps: true }];
  }

  get ends(): readonly DataSnapshot[] {
    return this.#ends.map(({ snapshot }) => snapshot);
  }

  /** Takes the end of another run with no faults. */
  learn(snapshot: DataSnapshot, tookSameSteps = true): void {
    this.#ends.push({ snapshot, tookSameSteps });
    this.#noise.clear();
  }

  hint({
    counters = [],
    ...hints
  }: Partial<Omit<NoiseHints, 'counters'>> & { readonly counters?: readonly string[] }): void {
    this.#hints = { ...this.#hints, ...hints, counters: new Set([...this.#hints.counters, ...counters]) };
    this.#noise.clear();
  }

  /** The same as `mismatch`, but blind to the values that differ in these ends, where they have as many rows. */
  mismatchOverlooking(actual: DataSnapshot, overlooked: readonly DataSnapshot[]): Mismatch | undefined {
    this.hint({ overlooked });
    const mismatch = this.mismatch(actual);
    this.hint({ overlooked: [] });
    return mismatch;
  }

  /** The tables in which the work shows. */
  get changed(): string[] {
    return this.#names.filter((name) => !this.#isLeftOut(name) && this.#differs(name, this.initial, this.reference));
  }

  get leftOut(): string[] {
    const names = [...this.reference.tables].flatMap(([name, { kind, rows }]) => {
      if (kind === 'bookkeeping') return [name.replace(/\.\w+$/, '.*')];
      if (this.#isLeftOut(name)) return [name];
      const noise = this.#noiseIn(name);
      const written = without(rows, this.initial.tables.get(name)?.rows ?? []);
      const retries = noise
        .retryColumnsIn(this.reference)
        .filter((column) => written.some((row) => row[column] !== null));
      return [...noise.columns, ...retries].map((column) => `${name}.${column}`);
    });
    return [...new Set([...names, ...this.logs])];
  }

  /** The tables and columns that are left out only because clean runs disagree about them. */
  get unexplained(): string[] {
    return this.#names.flatMap((name) => {
      const { variesInSize, unexplained } = this.#noiseIn(name);
      if (this.logs.has(name) || this.reference.tables.get(name)?.kind === 'cache') return [];
      return variesInSize ? [name] : unexplained.map((column) => `${name}.${column}`);
    });
  }

  /** The stored times that are the same in every run, because they come from `setup` or from the work itself. */
  get fixedTimesMs(): number[] {
    const timesIn = ({ tables }: DataSnapshot): Set<number> =>
      new Set(
        [...tables.values()].flatMap(({ rows }) =>
          rows.flatMap((row) => Object.values(row).flatMap((value) => timeOf(value) ?? [])),
        ),
      );
    const ofEnds = this.ends.map(timesIn);
    return [
      ...timesIn(this.initial),
      ...[...timesIn(this.reference)].filter((timeMs) => ofEnds.every((times) => times.has(timeMs))),
    ];
  }

  /** The keys of Redis that no clean run leaves behind. One may be an old lock, or it may be damage. */
  strayKeysIn({ tables }: DataSnapshot): string[] {
    const known = new Set([...this.#names, ...this.logs]);
    return [...tables].flatMap(([name, { kind }]) => (kind === 'key' && !known.has(name) ? name : []));
  }

  /** The outside services that got more calls than in a clean run. In a run that has passed, `repeats` allowed those. */
  repeatedCallsIn({ tables }: DataSnapshot): string[] {
    const usualCount = (name: string): number => this.reference.tables.get(name)?.rows.length ?? 0;
    return [...tables].flatMap(([name, { repeats, rows }]) => (repeats && rows.length > usualCount(name) ? name : []));
  }

  mismatch(actual: DataSnapshot, expected = this.reference): Mismatch | undefined {
    const stray = this.strayKeysIn(actual).filter((name) => !expected.tables.has(name));
    const names = [...new Set([...expected.tables.keys(), ...actual.tables.keys()])].filter(
      (name) => !stray.includes(name),
    );
    return mismatchOf(names.flatMap((name) => this.differenceIn(name, actual, expected) ?? []));
  }

  /** A table's rows, with their noise masked. */
  rowsIn(name: string, snapshot: DataSnapshot): DataRow[] {
    return this.#noiseIn(name).maskedRowsIn(snapshot);
  }

  differenceIn(table: string, actual: DataSnapshot, expected: DataSnapshot): Difference | undefined {
    if (this.#isLeftOut(table)) return undefined;
    const {
      kind,
      isPartial,
      repeats = 0,
    } = actual.tables.get(table) ?? expected.tables.get(table) ?? { kind: 'table' };
    const [has, wants] = [this.rowsIn(table, actual), this.rowsIn(table, expected)];
    const [extra, missing] = [without(has, wants), without(wants, has)];
    const wanted = new Set(wants.map(keyOf));
    const copies = extra.filter((row) => wanted.has(keyOf(row))).length;
    const isExtraAllowed =
      this.mayGrow.has(table) || (copies === extra.length && copies <= repeats * actual.failedAttempts);
    const isMissingAllowed = missing.length === 0 || (this.pruned.has(table) && actual.jumpsMs.length > 0);
    if (isExtraAllowed && isMissingAllowed) return undefined;
    // A lock or a cache may be there or not. It is wrong only if it is there with another value.
    if (
      kind === 'cache' &&
      !extra.some((row) => missing.some(({ key, field }) => key === row.key && field === row.field && key !== '*'))
    )
      return undefined;

    const facts = { table, kind, extra, missing, twice: undefined };
    if (kind === 'refusals') {
      const { request, status } = extra[0] ?? missing[0] ?? {};
      const summary = `request ${request} ${extra[0] ? `is refused with ${status}, and should not be` : `should be refused with ${status}`}`;
      return { ...facts, summary, rank: 4 };
    }
    if (has.length !== wants.length && !(isPartial && extra.length > 0 && missing.length > 0)) {
      const noun = { calls: 'call', jobs: 'job' }[kind as string] ?? (isPartial ? 'new or changed row' : 'row');
      // A large table has one more row here, which counts the rows that were not read.
      const uncounted = isPartial ? 1 : 0;
      const count =
        kind === 'key' && has.length === 0
          ? 'is missing'
          : `has ${plural(has.length - uncounted, noun)}, and should have ${wants.length - uncounted}`;
      const twice = missing.length === 0 && copies > 0 ? 'rows' : undefined;
      return { ...facts, summary: `\`${table}\` ${count}`, twice, rank: kind === 'calls' ? 0 : 2 };
    }

    const [should] = missing as [DataRow];
    const is = nearest(should, extra) as DataRow;
    const columns = differingColumns(is, should);
    const column =
      columns.find((one) => Number.isFinite(Number(is[one] ?? 'x') - Number(should[one] ?? 'x'))) ?? columns[0] ?? '';
    const was = nearest(should, without(this.rowsIn(table, this.initial), wants))?.[column] ?? 0;
    const [beyond, change] = [Number(is[column] ?? 'x') - Number(should[column]), Number(should[column]) - Number(was)];
    const summary = `\`${table}.${column}\` is ${show(is[column])}, and should be ${show(should[column])}`;
    return {
      ...facts,
      summary,
      twice: !isPartial && beyond * change > 0 ? 'amount' : undefined,
      isHalfDone: Number.isNaN(beyond) && without([is], this.rowsIn(table, this.initial)).length > 0,
      rank: Number.isNaN(beyond) ? 3 : 1,
    };
  }

  get #names(): string[] {
    return [...new Set([this.initial, ...this.ends].flatMap(({ tables }) => [...tables.keys()]))];
  }

  #differs(name: string, one: DataSnapshot, other: DataSnapshot): boolean {
    const [rows, others] = [this.rowsIn(name, one), this.rowsIn(name, other)];
    return rows.length !== others.length || without(rows, others).length > 0;
  }

  #isLeftOut(name: string): boolean {
    return this.logs.has(name) || this.#noiseIn(name).variesInSize;
  }

  #noiseIn(name: string): TableNoise {
    const noise = this.#noise.get(name) ?? new TableNoise(name, this.#ends, this.initial, this.#hints);
    this.#noise.set(name, noise);
    return noise;
  }
}
