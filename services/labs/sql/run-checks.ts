import { availableParallelism, totalmem } from 'node:os';
import pLimit from 'p-limit';
import { UsageError } from '../../../shared/model/errors.ts';
import type { Sequence } from '../../../shared/report/diagrams/sequence.ts';
import { paragraphs } from '../../../shared/report/diagrams/text.ts';
import { type CrashTestResult, runCheckedTest } from '../../crash-test/crash-test.ts';
import type { CrashFault } from '../../crash-test/definition/definition.ts';
import { CommandError, StartTimeout } from '../../crash-test/engine/fixture/commands.ts';
import { CleanRunFailure } from '../../crash-test/engine/search/clean-runs.ts';
import { failureLines } from '../../crash-test/report/failure.ts';
import { notGraded, notTried, type TestResult, testResult } from '../results.ts';
import type { BuiltProgram } from './built-program.ts';
import type { LabCheck, LabTest, ProgramLab } from './program-lab.ts';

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

/** The result of one crash test, or the error that says why the program failed even with no fault. */
type TestOutcome = CrashTestResult | UsageError;

const needsTwoSessions =
  'A second process needs a second session, and the embedded database has one. Install PostgreSQL: "apt install postgresql" or "brew install postgresql@17".';

/** How many crash tests run at once. Each needs about one core and up to a gigabyte of memory. */
const testsAtOnce = Math.max(
  1,
  Math.min(
    availableParallelism(),
    Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 30),
    6,
  ),
);

export async function runChecks(
  lab: ProgramLab,
  builtProgram: BuiltProgram,
  { seeds, backend, only }: GradingPlan,
  signal: AbortSignal,
  onProgress: (done: number, total: number) => void,
): Promise<CheckResult[]> {
  const tests = lab.tests(seeds);
  const findings = new Map<string, TestOutcome>();
  const cannotRun = (check: LabCheck): boolean =>
    backend === 'embedded' && Object.values(check.faults).flat().includes('rival');
  const wanted = lab.checks.filter((_, index) => only === undefined || only === index + 1);

  // Each test runs once, with the faults of all the checks that name it.
  const faultsByTest = new Map<string, Set<CrashFault>>();
  for (const [name, all] of wanted.flatMap(({ faults }) => Object.entries(faults))) {
    const faults = all.filter((fault) => backend !== 'embedded' || fault !== 'rival');
    if (faults.length > 0 || all.length === 0)
      faultsByTest.set(name, new Set([...(faultsByTest.get(name) ?? []), ...faults]));
  }
  const run = async (name: string, faults: Iterable<CrashFault>): Promise<void> => {
    const test = builtProgram.withSchema({ ...(tests[name] as LabTest), faults: [...faults] });
    const options = {
      backend,
      signal,
      where: test.where,
      wrap: builtProgram.wrapFor(test),
      unprivileged: true,
      all: true,
      parallel: 2,
    };
    const attempt = (): Promise<TestOutcome> =>
      runCheckedTest(test, builtProgram.sandboxes, options).catch((error) => {
        // The crash tester takes a 4xx for a likely cause, but in a lab it is often the right answer.
        if (error instanceof CleanRunFailure) return error.observed;
        if (error instanceof CommandError) return error;
        throw error;
      });
    let finding = await attempt();
    // A start that was too slow may be the machine's fault, so it must happen twice.
    if (finding instanceof StartTimeout) finding = await attempt();
    findings.set(name, finding);
    onProgress(findings.size, faultsByTest.size);
  };

  const gate = lab.checks[0] as LabCheck;
  if (wanted.includes(gate)) for (const name of Object.keys(gate.faults)) await run(name, []);
  const isShut = wanted.includes(gate) && resultOf(gate, findings, false).test.status === 'failed';
  // The longest first.
  const waiting = [...faultsByTest]
    .filter(([name, faults]) => !isShut && (faults.size > 0 || !findings.has(name)))
    .sort(([, a], [, b]) => b.size - a.size);
  await pLimit(testsAtOnce).map(waiting, ([name, faults]) => run(name, faults));

  return lab.checks.map((check) => {
    if (!wanted.includes(check)) return { test: notGraded(check, `Only check ${only} was asked for.`) };
    if (isShut && check !== gate) return { test: notTried(check) };
    return resultOf(check, findings, cannotRun(check));
  });
}

function resultOf(check: LabCheck, findings: ReadonlyMap<string, TestOutcome>, isPartial: boolean): CheckResult {
  const failed = (output: string): CheckResult => ({ test: testResult(check, false, output) });
  let moments = 0;
  let untried: string | undefined;
  for (const [name, faults] of Object.entries(check.faults)) {
    const finding = findings.get(name);
    if (!finding) continue;
    if (finding instanceof UsageError) return failed(finding.message);
    const failure = finding.failures.find(({ fault }) => fault === 'none' || faults.includes(fault));
    // The crash tester's advice is left out, because it would be the lab's answer.
    if (failure) return { ...failed(paragraphs(failureLines(failure))), diagram: failure.diagram };
    const failedRival = finding.skipped.find(
      ({ fault, cause }) => faults.includes(fault) && cause === 'second-worker-exits',
    );
    if (failedRival)
      return failed(
        `Two processes must be able to run at once, but a second worker ends as it starts (${failedRival.output}).`,
      );
    untried ??= finding.skipped.find(({ fault }) => faults.includes(fault))?.reason;
    moments += faults.reduce((sum, fault) => sum + (finding.tried[fault] ?? 0), 0);
  }
  if (isPartial) return { test: notGraded(check, needsTwoSessions) };
  if (Object.values(check.faults).flat().length === 0)
    return { test: testResult(check, true, 'Right with no faults.') };
  if (moments === 0 && untried) return failed(`No fault could be tried: ${untried}.`);
  if (moments === 0)
    return { test: testResult(check, true, 'Each request is one statement, so nothing comes between.') };
  return { test: testResult(check, true, `No failure with a fault at each of ${moments} moments.`) };
}
