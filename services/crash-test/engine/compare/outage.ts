import { type Comparison, type Difference, type Mismatch, mismatchOf } from './comparison.ts';
import { inBoth, without } from './rows.ts';
import type { DataSnapshot } from './snapshot.ts';

// After an outage, the item that it hit may stay unfinished, as long as somebody could see that and repair it. All the
// other items must finish, and nothing may be done twice.

export interface OutageEnd {
  readonly actual: DataSnapshot;
  /** The end of a clean run without that item. There is none if the worker finds its own work, or the others need that item. */
  readonly ofOthers: DataSnapshot | undefined;
  /** A queue holds a failed job, or a caller has not been told that all is well. */
  readonly isReportedUnfinished: boolean;
  /** Whether a worker looks for its work in this table, so that a row in it can show an item to be unfinished. */
  isPolled(table: string): boolean;
}

/** What is wrong with the end of a run with an outage, if anything is. */
export function mismatchAfterOutage(comparison: Comparison, end: OutageEnd): Mismatch | undefined {
  const { actual, ofOthers } = end;
  const mismatch = comparison.mismatch(actual);
  if (!mismatch) return undefined;
  const rowsIn = (table: string, snapshot?: DataSnapshot) => (snapshot ? comparison.rowsIn(table, snapshot) : []);

  const isDamage = ({ table, twice, extra, missing }: Difference): boolean => {
    if (!ofOthers)
      return twice === 'rows' || (end.isPolled(table) && leavesRowsWaiting(table, extra.length, comparison, actual));
    if (!comparison.differenceIn(table, actual, ofOthers)) return false;
    const [initial, others] = [rowsIn(table, comparison.initial), rowsIn(table, ofOthers)];
    const lacksOthersRows = inBoth(missing, without(others, initial)).length > 0;
    const keepsOldRows = inBoth(extra, without(initial, others)).length > 0;
    return twice !== undefined || lacksOthersRows || keepsOldRows;
  };
  const showsUnfinished = ({ table, extra }: Difference): boolean =>
    (end.isPolled(table) ? extra : without(extra, rowsIn(table, ofOthers))).length > 0;

  const damage = mismatchOf(mismatch.differences.filter(isDamage));
  return damage ?? (end.isReportedUnfinished || mismatch.differences.some(showsUnfinished) ? undefined : mismatch);
}

/** Whether the worker has tried one unfinished row of a table, and has never touched another that a clean run finishes. */
function leavesRowsWaiting(
  table: string,
  unfinished: number,
  { initial, reference }: Comparison,
  actual: DataSnapshot,
): boolean {
  const [before = [], should = [], is = []] = [initial, reference, actual].map(({ tables }) => tables.get(table)?.rows);
  const untouched = inBoth(is, without(before, should)).length;
  return untouched > 0 && untouched < unfinished;
}
