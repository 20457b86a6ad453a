import { availableParallelism, totalmem } from 'node:os';
import pLimit from 'p-limit';
import { assemble } from '../../../shared/host/processes/assemble.ts';
import { startReaper } from '../../../shared/host/processes/reaper.ts';
import { startStores } from '../../crash-test/adapters/stores.ts';
import { type CrashTestResult, runCheckedTest } from '../../crash-test/crash-test.ts';
import type { CrashFault } from '../../crash-test/definition/definition.ts';
import { CommandRunner } from '../../crash-test/engine/fixture/commands.ts';
import { Fixture } from '../../crash-test/engine/fixture/fixture.ts';
import { isStep, type JournalEntry } from '../../crash-test/engine/run/journal.ts';
import { run } from '../../crash-test/engine/run/run.ts';
import type { RunPlan, RunRecord } from '../../crash-test/engine/run/run-plan.ts';
import type { Step } from '../../crash-test/engine/run/step-profile.ts';
import { Baseline } from '../../crash-test/engine/search/baseline.ts';
import { firstCleanRun, type Play } from '../../crash-test/engine/search/clean-runs.ts';
import { FaultSearch } from '../../crash-test/engine/search/search.ts';
import { describeFailure } from '../../crash-test/report/failure.ts';
import type { BuiltProgram } from './built-program.ts';
import type { LabTest } from './program-lab.ts';

/** The faults that hold one worker up while another goes on. */
export const isRace = (fault: CrashFault): boolean => fault === 'rival' || fault === 'delay';

export type TestOutcome = Pick<CrashTestResult, 'failures' | 'skipped' | 'tried'>;

export interface TestRunner {
  /** Throws a `CommandError` if the program fails even with no fault. */
  run(test: LabTest, faults: readonly CrashFault[]): Promise<TestOutcome>;
  close(): Promise<void>;
}

export interface RunnerOptions {
  readonly backend: 'servers' | 'embedded';
  readonly signal: AbortSignal;
}

/** How many runs go on at once. Each waits for about half of its time, and needs up to half a gigabyte of memory. */
const runsAtOnce = Math.max(
  1,
  Math.min(
    2 * availableParallelism(),
    Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 29),
    12,
  ),
);

/** An instructor's tests may do anything that a crash test can, so each is run as `queuebank crash-test` would. */
export function ownLabRunner(program: BuiltProgram, options: RunnerOptions): TestRunner {
  return {
    run(test, faults) {
      const settings = { ...options, faults, wrap: program.wrapFor(test), unprivileged: true, parallel: 2 };
      return runCheckedTest(program.withSchema(test), program.sandboxes, settings);
    },
    async close() {},
  };
}

/** The tests of one of the course's labs all have the setup of `first`, so they share a server and its template. */
export function courseRunner(program: BuiltProgram, first: LabTest, options: RunnerOptions): Promise<TestRunner> {
  return assemble(async (defer, close) => {
    const { backend, signal } = options;
    const commands = new CommandRunner(first.folder, await startReaper(), program.sandboxes, program.wrapFor(first));
    defer(() => commands.close());
    // Each slot would be a Redis server, and these labs use none.
    const stores = await startStores(first, { slots: 0, backend, unprivileged: true });
    defer(() => stores.close());
    const slots = backend === 'embedded' ? 1 : runsAtOnce;
    const fixtureOf = (test: LabTest): Fixture =>
      new Fixture(program.withSchema(test), { ...stores, slots }, commands, signal);
    const inTurn = pLimit(slots);
    const underWay: Promise<unknown>[] = [];
    defer(() => Promise.allSettled(underWay));
    let prepared: Promise<void> | undefined;
    const baselines = new Map<LabTest, Promise<Baseline>>();

    async function runTest(test: LabTest, faults: readonly CrashFault[]): Promise<TestOutcome> {
      const fixture = fixtureOf({ ...test, faults: [...new Set([...faults, 'kill' as const])], depth: 2 });
      prepared ??= fixture.prepare();
      await prepared;
      const playOne: Play = (plan) => {
        const record = inTurn(() => run(fixture, byTheHandout(test, plan)));
        underWay.push(record);
        return record;
      };
      if (faults.length === 0) {
        await firstCleanRun(fixture, (plan) => playOne(plan).then(withWholeCause));
        return { failures: [], skipped: [], tried: {} };
      }
      const learning =
        baselines.get(test) ?? firstCleanRun(fixture, playOne).then((one) => Baseline.after(one, fixture, playOne));
      baselines.set(test, learning);
      const baseline = await learning.catch((error) => {
        baselines.delete(test);
        throw error;
      });

      let surelyWrong: RunRecord | undefined;
      // A second fault is tried only where the first has made the program take another path.
      const recoveries = new Map<number | undefined, CrashFault>();
      const play: Play = async (plan) => {
        const record = await playOne(plan);
        const second = plan.points[0]?.fault === 'rival' ? 'rival' : 'kill';
        for (const { atMs } of test.isOverOnceAnswered ? recoveryIn(record) : []) recoveries.set(atMs, second);
        if (record.mismatch?.twice && !record.unfinished) surelyWrong ??= record;
        return record;
      };
      const search = new FaultSearch({
        ...{ fixture, baseline, play, slots, all: false, insideQueue: false, replay: undefined, stop: signal },
        where: (point, at) =>
          !at || baseline.steps.some((step) => step === at)
            ? faults.includes(point.fault) && (test.where?.(point, at) ?? true)
            : recoveries.get(at.atMs) === point.fault,
        mustStop: () => undefined,
        slowestTimerMs: async () => 0,
        // A handout gives a program a fixed time to recover.
        fastForwards: false,
        onProgress() {},
      });
      await search.run();
      signal.throwIfAborted();
      // A race that goes wrong only now and then is a failure all the same.
      const once = surelyWrong ? [describeFailure(surelyWrong, fixture.test, baseline.profile)] : [];
      return { failures: [...search.failures, ...once], skipped: search.skipped, tried: search.tried };
    }
    return { run: runTest, close };
  });
}

/** The steps by which a process tries again by itself after a fault, before it answers. */
function recoveryIn({ injected: [fault], entries }: RunRecord): Step[] {
  if (!fault || fault.point.fault === 'kill') return [];
  const isOwn = (entry: JournalEntry): entry is Step => isStep(entry) && entry.process === fault.at.process;
  const later = entries.slice(fault.entry).filter(isOwn);
  const steps = later.slice(0, later.findIndex(({ wire }) => wire === 'caller') + 1);
  // A process that was only held up goes on as usual, unless it begins another transaction.
  const from = isRace(fault.point.fault) ? steps.findIndex(({ action }, at) => at > 0 && action === 'begin') : 0;
  return from < 0 ? [] : steps.slice(from);
}

/** Of a clean run whose work is unfinished, the crash tester would not say what is wrong with the data. */
function withWholeCause(record: RunRecord): RunRecord {
  const { unfinished, mismatch } = record;
  return unfinished && mismatch ? { ...record, unfinished: `${mismatch.summary}; ${unfinished}` } : record;
}

/**
 * A handout gives a program a fixed time to recover, so each run waits that long, and time is made to pass only while a
 * worker is held up.
 */
function byTheHandout(test: LabTest, { time, ...plan }: RunPlan): RunPlan {
  const holdsWorker = plan.points.some(({ fault }) => isRace(fault));
  return {
    ...plan,
    quick: false,
    ...(holdsWorker && time && { time }),
    ...(holdsWorker && test.racedBatches && { batches: test.racedBatches }),
    async judge(...ending) {
      const mismatch = await plan.judge(...ending);
      return mismatch && { ...mismatch, twice: test.isOverOnceAnswered ?? false };
    },
  };
}
