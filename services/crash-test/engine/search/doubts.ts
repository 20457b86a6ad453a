import type { CheckedCrashTest } from '../../definition/definition.ts';
import type { Mismatch } from '../compare/comparison.ts';
import { type InjectionPoint, interruptsWork } from '../run/injection-point.ts';
import { isStep } from '../run/journal.ts';
import type { RunRecord } from '../run/run-plan.ts';
import type { Step } from '../run/step-profile.ts';
import type { Baseline } from './baseline.ts';

// A run can end wrong every time, and yet be that of a right worker, because the tester has only stood in for time and for
// outside services, and does not know what the data means. Such a run makes the verdict Undecided.

/**
 * - `unseen-timers`: a sweep or the end of a lease may yet finish the work.
 * - `asks-service`: the worker asked a service whether its call had arrived, and a stand-in does not know.
 * - `overtaken`: the items came in their listed order, but the second was stored first, which may or may not be harmless.
 */
export type Doubt = 'unseen-timers' | 'asks-service' | 'overtaken';

/** Hardly any lease is longer than this. */
const longLeaseMs = 4 * 3_600_000;

/** With `order: as-listed`, the next item is let in early only where it may be a provider's webhook. */
export function overtakesInListedOrder(points: readonly InjectionPoint[], { order }: CheckedCrashTest): boolean {
  return order === 'as-listed' && points.some(({ way }) => way === 'next');
}

export function doubtAbout(record: RunRecord, test: CheckedCrashTest, baseline: Baseline): Doubt | undefined {
  const mismatch = baseline.comparison.mismatch(record.ending);
  if (mismatch?.twice === false && !test.expect && overtakesInListedOrder(record.points, test)) return 'overtaken';
  if (!mismatch || !interruptsWork(record.points)) return undefined;
  if (hasLookedUpCall(record, mismatch, baseline)) return 'asks-service';

  // With `timeout`, the file itself says how long to wait.
  const hasWaitedEnough = test.timeoutMs || (record.hasFiredEveryTimer && baseline.time.horizonMs >= longLeaseMs);
  if (hasWaitedEnough || mismatch.twice) return undefined;
  const canStillBeFound =
    mismatch.differences.some(
      ({ table, extra, isHalfDone }) => isHalfDone || (extra.length > 0 && baseline.isPolled(table)),
    ) || baseline.comparison.strayKeysIn(record.ending).length > 0;
  return canStillBeFound ? 'unseen-timers' : undefined;
}

/** After the fault the worker read from the address of the calls that are wrong, as in `GET /charges?order=1`. */
function hasLookedUpCall({ entries, injected }: RunRecord, { differences }: Mismatch, { steps }: Baseline): boolean {
  const afterFault = entries.slice(injected[0]?.entry ?? entries.length).filter(isStep);
  const pathOf = ({ normalized }: Step): string => normalized.replace(/^\w+ /, '');
  return differences.some(({ table: service }) => {
    const lookUps = afterFault.filter(({ peer, normalized }) => peer === service && normalized.startsWith('GET '));
    const writes = steps.filter(({ peer, durable }) => peer === service && durable);
    return lookUps.some((lookUp) => writes.some((write) => pathOf(lookUp).startsWith(pathOf(write))));
  });
}
