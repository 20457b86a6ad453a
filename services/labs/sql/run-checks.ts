import pLimit from 'p-limit';
import type { Sequence } from '../../../shared/report/diagrams/sequence.ts';
import { paragraphs } from '../../../shared/report/diagrams/text.ts';
import type { CrashFault } from '../../crash-test/definition/definition.ts';
import { CommandError, StartTimeout } from '../../crash-test/engine/fixture/commands.ts';
import { CleanRunFailure } from '../../crash-test/engine/search/clean-runs.ts';
import { failureLines } from '../../crash-test/report/failure.ts';
import { notGraded, notTried, type TestResult, testResult } from '../results.ts';
import type { BuiltProgram } from './built-program.ts';
import type { LabCheck, LabTest, ProgramLab } from './program-lab.ts';
import { withSourceLines } from './statement-lines.ts';
import { courseRunner, isRace, ownLabRunner, type TestOutcome } from './test-runner.ts';

export interface GradingPlan {
  readonly seeds: readonly number[];
  readonly backend: 'servers' | 'embedded';
  /** The number of the one check to run. */
  readonly only?: number | undefined;
}

export interface CheckResult {
  readonly test: TestResult;
  readonly diagram?: Sequence;
}

const needsTwoSessions =
  'A second process needs a second session, and the embedded database has one. Install PostgreSQL: "apt install postgresql" or "brew install postgresql@17".';

/** A check that fails spends most of its time waiting for the program to recover, so a few go on side by side. */
const checksAtOnce = 3;

/** Reports the result of each check, in order, as soon as it is known. */
export async function runChecks(
  lab: ProgramLab,
  program: BuiltProgram,
  { seeds, backend, only }: GradingPlan,
  stopping: AbortSignal,
  onResult: (result: CheckResult) => Promise<unknown>,
): Promise<void> {
  const tests = lab.tests(seeds);
  const over = new AbortController();
  const options = { backend, signal: AbortSignal.any([stopping, over.signal]) };
  const runner = lab.isOwn
    ? ownLabRunner(program, options)
    : await courseRunner(program, Object.values(tests)[0] as LabTest, options);

  /** Gives the error if the program fails even with no fault. */
  const attempt = (name: string, faults: readonly CrashFault[]): Promise<TestOutcome | CommandError> =>
    runner.run(tests[name] as LabTest, faults).catch((error) => {
      // The crash tester takes a 4xx for a likely cause, but in a lab it is often the right answer.
      if (error instanceof CleanRunFailure) return error.observed;
      if (error instanceof CommandError) return error;
      throw error;
    });

  async function check(one: LabCheck, faultsByTest: LabCheck['faults']): Promise<CheckResult> {
    const outcomes: TestOutcome[] = [];
    for (const [name, all] of Object.entries(faultsByTest)) {
      options.signal.throwIfAborted();
      const faults = all.filter((fault) => backend !== 'embedded' || !isRace(fault));
      if (faults.length === 0 && all.length > 0) continue;
      let outcome = await attempt(name, faults);
      // A start that was too slow may be the machine's fault, so it must happen twice.
      if (outcome instanceof StartTimeout) outcome = await attempt(name, faults);
      if (outcome instanceof CommandError) return { test: testResult(one, false, outcome.message) };
      outcomes.push(outcome);
      if (outcome.failures.length > 0) break;
    }
    const [failure] = outcomes.flatMap(({ failures }) => failures);
    if (failure) {
      // The crash tester's advice is left out, because it would be the lab's answer.
      const lines = failureLines({ ...failure, steps: withSourceLines(failure.steps, program.files) });
      return { test: testResult(one, false, paragraphs(lines)), diagram: failure.diagram };
    }
    const faults = Object.values(faultsByTest).flat();
    return resultWithoutFailure(one, outcomes, faults, backend === 'embedded' && faults.some(isRace));
  }

  const inTurn = pLimit(lab.isOwn || backend === 'embedded' ? 1 : checksAtOnce);
  const failed: number[] = [];
  const isWanted = (index: number): boolean => only === undefined || only === index + 1;
  const started = lab.checks.map((one, index) => (isWanted(index) ? inTurn(() => check(one, one.faults)) : undefined));
  const allEnded = Promise.allSettled(started);
  try {
    for (const [index, one] of lab.checks.entries()) {
      let result: CheckResult | undefined = failed.includes(0) ? { test: notTried(one) } : await started[index];
      if (result?.test.status === 'passed' && one.combined && failed.length === 0) {
        const combined = await check(one, one.combined);
        if (combined.test.status !== 'passed') result = combined;
      }
      if (result?.test.status === 'failed') failed.push(index);
      await onResult(result ?? { test: notGraded(one, `Only check ${only} was asked for.`) });
    }
  } finally {
    over.abort();
    await allEnded;
    await runner.close();
  }
}

function resultWithoutFailure(
  check: LabCheck,
  outcomes: readonly TestOutcome[],
  faults: readonly CrashFault[],
  isPartial: boolean,
): CheckResult {
  const result = (passed: boolean, output: string): CheckResult => ({ test: testResult(check, passed, output) });
  const skipped = outcomes.flatMap((outcome) => outcome.skipped);
  const exit = skipped.find(({ cause }) => cause === 'second-worker-exits');
  if (exit)
    return result(false, `Two processes must be able to run at once, but a second ends as it starts (${exit.output}).`);
  const doubt = skipped.find(({ cause }) => cause === 'failed-once' || cause === 'stopped');
  if (doubt) return { test: notGraded(check, `The check "${check.name}" is undecided: ${doubt.reason}.`) };
  if (isPartial) return { test: notGraded(check, needsTwoSessions) };

  if (faults.length === 0) return result(true, 'Right with no faults.');
  const moments = outcomes.flatMap(({ tried }) => Object.values(tried)).reduce((sum, count) => sum + count, 0);
  if (moments === 0 && skipped[0]) return result(false, `No fault could be tried: ${skipped[0].reason}.`);
  return result(true, `No failure with a fault at each of ${moments} moments.`);
}
