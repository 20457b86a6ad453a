import type { AccountId } from '../model/network.ts';
import { Duties } from './duties.ts';
import { Findings } from './findings.ts';
import { replay } from './history.ts';
import { OfflineLimits } from './offline-limits.ts';
import { type Read, type Reading, rowsIn } from './reading.ts';
import { RunningBalances } from './running-balances.ts';
import type { Sample } from './sample.ts';
import type { NodeTotals } from './source.ts';
import { ExactTally, HashedTally } from './tally.ts';
import { Withdrawals } from './withdrawals.ts';

/** Up to this many rows, it is cheaper to remember every expected entry and message than to hash them. */
const maxExactRows = 2_000;

export interface Period {
  readonly start: Sample;
  readonly end: Sample;
}

export function rowsOf({ start, end }: Period): number {
  return rowsIn(replay(start, end, [], new Findings()));
}

export function accountIdsOf({ details }: NodeTotals): Set<AccountId> {
  return new Set(details?.accounts.map(({ id }) => id));
}

/** Checks all rows written in a period. `otherReads` are run in the same batch, so one progress bar covers both. */
export function* review(
  period: Period,
  accountsAtClearing: ReadonlySet<AccountId>,
  findings: Findings,
  otherReads: readonly Read[] = [],
): Reading {
  const { start, end } = period;
  const tally = rowsOf(period) <= maxExactRows ? new ExactTally() : new HashedTally();
  const checks = [new RunningBalances(end, findings), new Withdrawals(end), new OfflineLimits(end)];
  yield [
    ...otherReads,
    ...replay(start, end, [new Duties(end.network, accountsAtClearing, tally), ...checks], findings),
  ];
  for (const check of checks) check.check(findings);
  if (tally instanceof ExactTally) return tally.check(findings);

  const faulty = tally.faultyBuckets();
  if (faulty.size === 0) return;
  // The hashes show only which buckets hold a mistake. A second pass over those buckets finds the transfers.
  const exact = new ExactTally(faulty);
  yield replay(start, end, [new Duties(end.network, accountsAtClearing, exact)], new Findings());
  exact.check(findings);
}
