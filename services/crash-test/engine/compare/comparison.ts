import { plural, shorten } from '../../../../shared/report/figures.ts';
import type { DataRow, DataTable } from '../../adapters/adapter.ts';
import type { Mismatch } from '../run/run-plan.ts';
import type { DataSnapshot } from './snapshot.ts';

/** Columns in which a worker notes its own tries, leases and timings. A fault rightly changes them. */
const retryColumns =
  /(^|_)(attempts?|retry|retries|tries|elapsed|(duration|latency|took)_ms)(_|$)|^(last_error|locked_by|updated_at|(locked|claimed|leased?|lease_expires)_(at|until))$/;

const leftOutMark = '*';
const shownRows = 6;

/** Compares the ends of runs, leaving out what differs between runs that have no faults. */
export class Comparison {
  readonly #reference: DataSnapshot;
  readonly #initial: DataSnapshot;
  readonly #leftOutTables = new Set<string>();
  /** By table. Only whether they are null is compared. */
  readonly #leftOutColumns = new Map<string, Set<string>>();

  readonly #serialTables = new Set<string>();
  readonly #learnt: DataSnapshot[] = [];
  /** By table, the masked keys of the rows that every clean run left alike. Kept until more is learnt. */
  readonly #steadyRows = new Map<string, Set<string>>();
  #queues: readonly string[] = [];

  constructor(reference: DataSnapshot, initial: DataSnapshot) {
    this.#reference = reference;
    this.#initial = initial;
  }

  /** Takes the end of another clean run: whatever differs comes from a sequence, a clock or chance. */
  learn(other: DataSnapshot): void {
    this.#learnt.push(other);
    this.#steadyRows.clear();
    for (const name of new Set([...this.#reference.keys(), ...other.keys()])) {
      const [ours, theirs] = [rowsOf(this.#reference, name), rowsOf(other, name)];
      if (ours.length !== theirs.length) this.#leftOutTables.add(name);
      const valuesOf = (rows: readonly DataRow[], column: string): string =>
        rows
          .map((row) => JSON.stringify(row[column]))
          .sort()
          .join();
      for (const column of columnsOf([...ours, ...theirs])) {
        if (valuesOf(ours, column) !== valuesOf(theirs, column)) this.#leaveOut(name, column);
      }
    }
  }

  /** The same, but blind also to the values that differ in these ends, where they have as many rows. */
  blindToOrder(otherEnds: readonly DataSnapshot[]): Comparison {
    const blind = new Comparison(this.#reference, this.#initial);
    for (const end of [...this.#learnt, ...otherEnds]) blind.learn(end);
    for (const name of blind.#leftOutTables) {
      if (this.#leftOutTables.has(name)) continue;
      blind.#leftOutTables.delete(name);
      blind.#leftOutColumns.delete(name);
    }
    for (const [name, columns] of this.#leftOutColumns) for (const column of columns) blind.#leaveOut(name, column);
    for (const name of this.#serialTables) blind.#serialTables.add(name);
    return blind;
  }

  /** A producer that runs again rightly leaves a second message in a table that serves as its queue. */
  allowRepeatsIn(isQueue: (table: string) => boolean): void {
    const { changed } = this;
    if (!changed.every(isQueue)) this.#queues = changed.filter(isQueue);
  }

  /** For a worker that cannot do with sequences that count from elsewhere. */
  leaveOutSerials(): void {
    this.#steadyRows.clear();
    for (const [name, { rows, serials = [] }] of this.#reference) {
      if (serials.length === 0 || rows.length === rowsOf(this.#initial, name).length) continue;
      this.#serialTables.add(name);
      for (const column of serials) this.#leaveOut(name, column);
    }
  }

  /** The tables in which the work shows. */
  get changed(): string[] {
    return [...this.#reference.keys()].filter((name) => this.#differenceIn(name, this.#initial, this.#reference));
  }

  get leftOut(): string[] {
    const names = [...this.#reference].flatMap(([name, { kind, rows }]) => {
      if (kind === 'bookkeeping') return [name.replace(/\.\w+$/, '.*')];
      if (this.#leftOutTables.has(name)) return [name];
      const columns = columnsOf(rows).filter(
        (column) =>
          this.#leftOutColumns.get(name)?.has(column) ||
          (isRetryColumn(kind, column) && rows.some((row) => row[column] !== null)),
      );
      return columns.map((column) => `${name}.${column}`);
    });
    return [...new Set(names)];
  }

  mismatch(actual: DataSnapshot, expected = this.#reference): Mismatch | undefined {
    // A key that no clean run leaves behind is some queue's or lock's litter.
    const names = [...new Set([...expected.keys(), ...actual.keys()])].filter(
      (name) => expected.has(name) || actual.get(name)?.kind !== 'key',
    );
    const differences = names.flatMap((name) => {
      const difference = this.#differenceIn(name, actual, expected);
      return difference ? { ...difference, name } : [];
    });
    const [first] = differences.toSorted((a, b) => a.rank - b.rank);
    return (
      first && {
        summary: first.summary,
        kind: (actual.get(first.name) ?? expected.get(first.name))?.kind,
        rows: differences.flatMap(({ rows }) => rows),
        twice: differences.some(({ twice }) => twice),
      }
    );
  }

  #leaveOut(name: string, column: string): void {
    this.#leftOutColumns.set(name, (this.#leftOutColumns.get(name) ?? new Set()).add(column));
  }

  #masked(snapshot: DataSnapshot, name: string): readonly DataRow[] {
    const leftOut = this.#leftOutColumns.get(name);
    const rows = withoutRetries(snapshot, name);
    if (!leftOut) return rows;
    const steady = this.#steadyRows.get(name) ?? this.#findSteadyRows(name, leftOut);
    this.#steadyRows.set(name, steady);
    return rows.map((row) => {
      const masked = mask(row, leftOut);
      return steady.has(keyOf(masked)) ? row : masked;
    });
  }

  /** One column may hold a time in one row and a balance in another, as the values of a Redis hash do. */
  #findSteadyRows(name: string, leftOut: ReadonlySet<string>): Set<string> {
    const reference = withoutRetries(this.#reference, name);
    const unsteady = this.#learnt.flatMap((other) => without(reference, withoutRetries(other, name)));
    const steady = new Set(this.#serialTables.has(name) ? [] : reference.map((row) => keyOf(mask(row, leftOut))));
    for (const row of unsteady) steady.delete(keyOf(mask(row, leftOut)));
    return steady;
  }

  /** The lower its rank, the more a difference tells. */
  #differenceIn(name: string, actual: DataSnapshot, expected: DataSnapshot): (Mismatch & { rank: number }) | undefined {
    if (this.#leftOutTables.has(name)) return undefined;
    const [has, wants] = [this.#masked(actual, name), this.#masked(expected, name)];
    const [extra, missing] = [without(has, wants), without(wants, has)];
    if (missing.length === 0 && (extra.length === 0 || this.#queues.includes(name))) return undefined;
    const rows = [...listRows(name, 'has', extra), ...listRows(name, 'lacks', missing)];
    const { kind, isPartial } = (actual.get(name) ?? expected.get(name)) as DataTable;

    if (kind === 'refusals') {
      const { request, status } = extra[0] ?? missing[0] ?? {};
      const summary = `request ${request} ${extra[0] ? `is refused with ${status}, and should not be` : `should be refused with ${status}`}`;
      return { summary, rows, twice: false, rank: 4 };
    }
    if (has.length !== wants.length && !(isPartial && extra.length > 0 && missing.length > 0)) {
      const wanted = new Set(wants.map(keyOf));
      const noun = { calls: 'call', jobs: 'job' }[kind as string] ?? (isPartial ? 'new or changed row' : 'row');
      const uncounted = isPartial ? 1 : 0;
      const count =
        kind === 'key' && has.length === 0
          ? 'is missing'
          : `has ${plural(has.length - uncounted, noun)}, and should have ${wants.length - uncounted}`;
      const summary = `\`${name}\` ${count}`;
      return {
        summary,
        rows,
        twice: missing.length === 0 && extra.some((row) => wanted.has(keyOf(row))),
        rank: kind === 'calls' ? 0 : 2,
      };
    }
    const [should] = missing as [DataRow];
    const is = nearest(should, extra) as DataRow;
    const columns = differingColumns(is, should);
    const column =
      columns.find((one) => Number.isFinite(Number(is[one] ?? 'x') - Number(should[one] ?? 'x'))) ?? columns[0] ?? '';
    const was = nearest(should, without(this.#masked(this.#initial, name), wants))?.[column] ?? 0;
    const [beyond, change] = [Number(is[column] ?? 'x') - Number(should[column]), Number(should[column]) - Number(was)];
    const summary = `\`${name}.${column}\` is ${show(is[column])}, and should be ${show(should[column])}`;
    return { summary, rows, twice: !isPartial && beyond * change > 0, rank: Number.isNaN(beyond) ? 3 : 1 };
  }
}

const rowsOf = (snapshot: DataSnapshot, name: string): readonly DataRow[] => snapshot.get(name)?.rows ?? [];
const isRetryColumn = (kind: DataTable['kind'], column: string): boolean =>
  kind === 'table' && retryColumns.test(column.replace(/\B[A-Z]/g, '_$&').toLowerCase());
const keyOf = (row: DataRow): string => JSON.stringify(row, Object.keys(row).sort());
const show = (value: string | null | undefined): string =>
  value === undefined ? 'absent' : shorten(value ?? 'NULL', 60);

function mask(row: DataRow, leftOut: ReadonlySet<string>): DataRow {
  return Object.fromEntries(
    Object.entries(row).map(([column, value]) => [column, value !== null && leftOut.has(column) ? leftOutMark : value]),
  );
}

function withoutRetries(snapshot: DataSnapshot, name: string): readonly DataRow[] {
  const { kind = 'table', rows = [] } = snapshot.get(name) ?? {};
  const retries = columnsOf(rows).filter((column) => isRetryColumn(kind, column));
  if (retries.length === 0) return rows;
  return rows.map((row) => Object.fromEntries(Object.entries(row).filter(([column]) => !retries.includes(column))));
}

function columnsOf(rows: readonly DataRow[]): string[] {
  return [...new Set(rows.flatMap(Object.keys))];
}

function differingColumns(one: DataRow, other: DataRow): string[] {
  return columnsOf([one, other]).filter((column) => one[column] !== other[column]);
}

function nearest(row: DataRow, candidates: readonly DataRow[]): DataRow | undefined {
  return candidates.toSorted((a, b) => differingColumns(row, a).length - differingColumns(row, b).length)[0];
}

/** Each of `others` cancels one equal row. */
export function without(rows: readonly DataRow[], others: readonly DataRow[]): DataRow[] {
  const left = new Map<string, number>();
  for (const key of others.map(keyOf)) left.set(key, (left.get(key) ?? 0) + 1);
  return rows.filter((row) => {
    const key = keyOf(row);
    const count = left.get(key) ?? 0;
    left.set(key, count - 1);
    return count <= 0;
  });
}

export function listRows(name: string, verb: 'has' | 'lacks', rows: readonly DataRow[]): string[] {
  const cellsOf = (row: DataRow): string[] => Object.entries(row).map(([column, value]) => `${column}=${show(value)}`);
  const lines = rows.slice(0, shownRows).map((row) => shorten(cellsOf(row).join(' '), 200));
  if (rows.length > shownRows) lines.push(`${rows.length - shownRows} more`);
  return lines.map((line) => `${name} ${verb.padEnd(5)}  ${line}`);
}
