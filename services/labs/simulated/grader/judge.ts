import type { Property } from '../../../../shared/model/guarantees.ts';
import { isCutOff } from '../../../../shared/protocol/atm/withdraw.ts';
import { createProtocol } from '../../../../shared/protocol/protocol.ts';
import { statusOf } from '../../../../shared/protocol/status.ts';
import { traceAscii } from '../../../../shared/report/diagrams/ascii.ts';
import { traceText } from '../../../../shared/report/diagrams/text.ts';
import type { Trace } from '../../../../shared/report/trace.ts';
import { narrate } from '../../../../shared/sim/explain.ts';
import type { Script } from '../../../../shared/sim/moves.ts';
import { shrink } from '../../../../shared/sim/shrink.ts';
import type { Program } from '../../../../shared/sim/world.ts';
import { labLimits } from '../../lab-limits.ts';
import type { LabId } from '../../labs.ts';
import { type LabVerdict, nothingRan, notTried, type Submission, type TestResult, testResult } from '../../results.ts';
import { adapters } from '../adapters/adapters.ts';
import { StudentCode } from '../adapters/student.ts';
import { rubrics } from '../course/rubrics.ts';
import { BranchingRunner } from '../engine/branching-runner.ts';
import { type JavaScriptEngine, StudentEngine } from '../engine/student-engine.ts';
import { oneLine, StudentError } from '../engine/student-error.ts';
import type { Criterion } from '../trials/rubric.ts';
import { expectations } from './expectations.ts';
import { type Finding, promisedBy, search } from './search.ts';
import { simplifications } from './simplify.ts';

// The whole grader. Neither this nor anything that it imports needs Node, so a browser gives the same scores.

const mostStepsDrawn = 20;
const mostLoggedLines = 12;

export interface Listeners {
  /** Hears of each check as soon as it is decided. */
  onResult?(index: number, test: TestResult, trace: Trace | undefined): void;
  /** Called as the student's code gets a turn, and again as the turn ends. If that does not come, the code is stuck. */
  onOrder?(): void;
}

/** The simulator, its checks and the score are all out here. The student's code only asks for effects. */
export async function judge(
  { labId, source, seeds }: Submission,
  engine: JavaScriptEngine,
  listeners: Listeners = {},
): Promise<LabVerdict> {
  let candidate: Candidate;
  try {
    candidate = new Candidate(labId, await StudentEngine.open(source, engine, listeners.onOrder));
  } catch (error) {
    if (error instanceof StudentError) return nothingRan(labId, error.message, error.line);
    throw error;
  }
  const { criteria } = rubrics[labId];
  const tests: TestResult[] = [];
  const traces: Record<number, Trace> = {};
  for (const [index, criterion] of criteria.entries()) {
    const failed = tests.flatMap(({ status }, at) => (status === 'failed' ? at : []));
    if (failed.includes(0)) {
      tests.push(notTried(criterion));
      continue;
    }
    const isPremature = index === criteria.length - 1 && failed.length > 1;
    const { test, trace } = isPremature
      ? { test: notTried(criterion, 'at most one other check fails'), trace: undefined }
      : candidate.check(index, seeds, failed);
    tests.push(test);
    if (trace) traces[index] = trace;
    listeners.onResult?.(index, test, trace);
  }
  return { tests, traces };
}

/** A student's file, as a program for the simulator. Throws a `StudentError` if its top level fails. */
export class Candidate {
  readonly #labId: LabId;
  readonly #sandbox: StudentEngine;
  readonly #runner: BranchingRunner;
  readonly #student: StudentCode;
  readonly #program: Program;
  /** The first error of the student's code since this was last cleared. */
  #error: string | undefined;

  constructor(labId: LabId, sandbox: StudentEngine) {
    this.#labId = labId;
    this.#sandbox = sandbox;
    this.#runner = new BranchingRunner(sandbox);
    this.#student = new StudentCode(this.#runner, ({ message }, name) => {
      this.#error ??= `Your ${name} failed at ${message}`;
    });
    const protocol = createProtocol(adapters[labId](this.#student));
    const { watch, waitLimitMs } = rubrics[labId];
    this.#program = { boot: () => protocol, statusOf, isCutOff, watch, waitLimitMs };
  }

  /** `failed` holds the indexes of the earlier checks that failed. */
  search(index: number, seeds: readonly number[], failed: readonly number[] = []): Finding {
    this.#sandbox.allow(labLimits.ticksPerCheck);
    return search(this.#program, rubrics[this.#labId], index, seeds, failed);
  }

  check(index: number, seeds: readonly number[], failed: readonly number[]): { test: TestResult; trace?: Trace } {
    const criterion = rubrics[this.#labId].criteria[index] as Criterion;
    // With no failure to show, a student still wants to see some of what the code logs.
    const logged: string[] = [];
    this.#runner.print = (node, line) => {
      if (index === 0 && logged.length < mostLoggedLines) logged.push(`${node.id} logs: ${oneLine(line)}`);
    };
    const finding = this.search(index, seeds, failed);
    this.#runner.print = undefined;
    if (finding.type === 'complaint') return { test: testResult(criterion, false, finding.complaint) };
    if (finding.type === 'none') {
      const explored = finding.states > 0 ? [`${finding.states} explored states`] : [];
      const output = `No failure in ${[...explored, `${finding.runs} simulated runs`].join(' and ')}.`;
      return { test: { ...testResult(criterion, true, output), ...(logged.length > 0 && { logged }) } };
    }
    const { script } = shrink(this.#program, finding.failure, labLimits.shrinkEffort, simplifications);
    const trace = this.replay(script, finding.failure.violation.property);
    const diagram = trace.steps.length <= mostStepsDrawn ? [traceAscii(trace)] : [];
    const test = testResult(criterion, false, [traceText(trace), ...diagram].join('\n\n'));
    const line = trace.steps.find(({ violates }) => violates)?.line;
    const shown = trace.steps.flatMap((step) => step.logged ?? []);
    return { test: { ...test, ...(line && { line }), ...(shown.length > 0 && { logged: shown }) }, trace };
  }

  /** Tells one run, with the lines of the student's file and what it logged. */
  replay(script: Script, property: Property | undefined): Trace {
    const listen: Program['listen'] = (onRemark) => {
      this.#student.onRemark = onRemark;
      this.#runner.print = (node, line) => onRemark({ type: 'log', node: node.id, text: oneLine(line) });
    };
    this.#error = undefined;
    const trace = narrate({ ...this.#program, listen }, script, property, promisedBy(rubrics[this.#labId]));
    this.#student.onRemark = this.#runner.print = undefined;
    const lab = { id: this.#labId };
    if (!trace.violation) return { ...trace, lab };
    const broken = trace.violation.property;
    const message = (broken === 'no-errors' && this.#error) || trace.violation.message;
    return { ...trace, lab, violation: { property: broken, message }, expected: expectations(this.#labId)[broken] };
  }
}
