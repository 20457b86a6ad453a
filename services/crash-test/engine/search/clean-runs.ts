import { didYouMean, quote } from '../../../../shared/api/suggest.ts';
import { UsageError } from '../../../../shared/model/errors.ts';
import { findsOwnWork, usesSend } from '../../definition/definition.ts';
import { Comparison, plainMismatch, reusedKeyIn } from '../compare/comparison.ts';
import { unmetExpectation } from '../compare/expectations.ts';
import { refusalsTable } from '../compare/snapshot.ts';
import { CommandError } from '../fixture/commands.ts';
import type { Fixture } from '../fixture/fixture.ts';
import { batchesOf } from '../run/injection-point.ts';
import { timeoutOf } from '../run/run-end.ts';
import type { Judge, RunPlan, RunRecord } from '../run/run-plan.ts';
import { StepProfile } from '../run/step-profile.ts';

// A clean run is a run with no faults. This file makes one, and refuses a worker that fails even then.

/** The worker fails with no fault at all, so there is nothing to crash-test. */
export class CleanRunFailure extends CommandError {
  /** The same failure, without the guess that a request answered with a 4xx caused it. */
  readonly observed: CommandError;

  constructor(reason: string, output: readonly string[], observed = reason) {
    super(reason, output);
    this.observed = new CommandError(observed, output);
  }
}

/** A clean run has shown a bug, so the verdict is known before any fault is tried. */
export class BugInCleanRun extends Error {
  readonly record: RunRecord;

  constructor(record: RunRecord) {
    super(record.mismatch?.summary);
    this.record = record;
  }
}

export type Play = (plan: RunPlan) => Promise<RunRecord>;

/** Long enough to see most pollers ask twice. */
export const watchCleanRunMs = 300;

/** Makes a clean run that knows nothing of the worker yet, and watches it for as long as `keepsWatching` says. */
export async function firstCleanRun(
  fixture: Fixture,
  play: Play,
  keepsWatching = (noProgressMs: number): boolean => noProgressMs < watchCleanRunMs,
): Promise<RunRecord> {
  const { test } = fixture;
  const unusedDatabase = (peers: ReadonlySet<string>): string | undefined =>
    Object.entries(test.mayLeaveDatabasesUnused ? {} : test.databases).find(
      ([name, setup]) => setup.length > 0 && !peers.has(name),
    )?.[0];
  const record = await play({
    ...cleanPlan(fixture, new StepProfile()),
    // A worker that finds its own work is watched until it looks for more, which shows how and how often it does.
    // One that polls Redis may connect to its database only when it has found something.
    keepsWatching: (noProgressMs, { hasLookedAgain, peers }) =>
      keepsWatching(noProgressMs) || (findsOwnWork(test) && !hasLookedAgain) || unusedDatabase(peers) !== undefined,
  });
  const { peers, lastOutput, ending } = record;
  const unused = unusedDatabase(peers);
  if (unused && !record.unfinished && !record.failedJob) {
    const reason = `Nobody connected to ${unused}. The worker may be using a database of its own, so nothing more was run.`;
    throw new CleanRunFailure(reason, lastOutput);
  }
  const [typed] = ending.unusedIgnores;
  if (typed) {
    const known = [...ending.tables].flatMap(([name, { rows }]) => [
      name,
      ...Object.keys(rows[0] ?? {}).map((column) => `${name}.${column}`),
    ]);
    throw new UsageError(`${quote(typed)} under ignore matches no table and no column.${didYouMean(typed, known)}`);
  }
  return mustPass(record);
}

/**
 * `leastWaitMs` is how long, at the least, the run waits for an effect that an earlier clean run had. An
 * `expect` tells when the work is done, and needs no such wait.
 */
export function cleanPlan({ test }: Fixture, profile: StepProfile, leastWaitMs = 0): RunPlan {
  const judge: Judge = async (state, initial, end) => {
    const unmet = test.expect && (await unmetExpectation(test.expect, end));
    // A job that `send` has queued is not yet an effect of the worker.
    const isWork = (name: string): boolean =>
      name !== refusalsTable && !(usesSend(test) && state.tables.get(name)?.kind === 'jobs');
    const hint = findsOwnWork(test)
      ? '. The test has no jobs, requests or send, so the worker must find work in what setup or seed leaves'
      : '';
    return (
      unmet ??
      (new Comparison(state, initial).changed.some(isWork)
        ? undefined
        : plainMismatch(`the work changes nothing${hint}`))
    );
  };
  const waitMs = Math.min(
    Math.max(test.expect ? 0 : leastWaitMs, 2 * (watchCleanRunMs + profile.gapMs)),
    timeoutOf(test),
  );
  return {
    points: [],
    batches: batchesOf(test.work.length),
    profile,
    judge,
    keepsWatching: (noProgressMs, { owesEffects }) => noProgressMs < (owesEffects ? waitMs : 100),
  };
}

export function failureOf(
  { unfinished, mismatch, failedJob, failedOnPurpose, ending }: RunRecord,
  blamesRefusals = true,
): string | undefined {
  const refusal = blamesRefusals ? ending.tables.get(refusalsTable)?.rows[0] : undefined;
  const cause = failedJob ?? (refusal && `request ${refusal.request} is answered with ${refusal.status}`);
  if (mismatch && !unfinished) return cause ? `${mismatch.summary}: ${cause}` : mismatch.summary;
  return unfinished ?? (failedOnPurpose ? undefined : failedJob);
}

export function mustPass(record: RunRecord): RunRecord {
  if (reusedKeyIn(record.ending)) throw new BugInCleanRun(record);
  const failure = failureOf(record);
  const sentence = (what: string | undefined): string => `With no fault at all, ${what}.`;
  const hint = failure === record.mismatch?.summary ? ' If the work is only slow, raise timeout.' : '';
  if (failure)
    throw new CleanRunFailure(sentence(failure) + hint, record.lastOutput, sentence(failureOf(record, false)));
  return record;
}
