import type { Property } from '../../../../shared/model/guarantees.ts';
import { isCutOff } from '../../../../shared/protocol/atm/withdraw.ts';
import { createProtocol } from '../../../../shared/protocol/protocol.ts';
import { statusOf } from '../../../../shared/protocol/status.ts';
import { traceAscii } from '../../../../shared/report/diagrams/ascii.ts';
import { traceText } from '../../../../shared/report/diagrams/text.ts';
import type { Trace } from '../../../../shared/report/trace.ts';
import { narrate } from '../../../../shared/sim/explain.ts';
import type { Script } from '../../../../shared/sim/moves.ts';
import type { Failure } from '../../../../shared/sim/replay.ts';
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
import { type Finding, propertiesOf, search } from './search.ts';
import { simplifications } from './simplify.ts';

// The whole grader. Neither this nor anything that it imports needs Node, so a browser gives the same scores.

const mostStepsDrawn = 20;
const mostLoggedLines = 30;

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
    if (error instanceof StudentError) return nothingRan(labId, error.message);
    throw error;
  }
  const tests: TestResult[] = [];
  const traces: Record<number, Trace> = {};
  for (const [index, criterion] of rubrics[labId].criteria.entries()) {
    if (tests[0]?.status === 'failed') {
      tests.push(notTried(criterion));
      continue;
    }
    const finding = candidate.search(index, seeds);
    let output: string;
    if (finding.type === 'none') {
      const explored = finding.states > 0 ? [`${finding.states} explored states`] : [];
      output = `No failure in ${[...explored, `${finding.runs} simulated runs`].join(' and ')}.`;
    } else if (finding.type === 'complaint') {
      output = finding.complaint;
    } else {
      ({ trace: traces[index], output } = candidate.explain(finding.failure));
    }
    const test = testResult(criterion, finding.type === 'none', output);
    tests.push(test);
    listeners.onResult?.(index, test, traces[index]);
  }
  return { tests, traces };
}

/** A student's file, as a program for the simulator. Throws a `StudentError` if its top level fails. */
export class Candidate {
  readonly #labId: LabId;
  readonly #sandbox: StudentEngine;
  readonly #runner: BranchingRunner;
  readonly #program: Program;

  constructor(labId: LabId, sandbox: StudentEngine) {
    this.#labId = labId;
    this.#sandbox = sandbox;
    this.#runner = new BranchingRunner(sandbox);
    const protocol = createProtocol(adapters[labId](new StudentCode(this.#runner)));
    const { watch, waitLimitMs } = rubrics[labId];
    this.#program = { boot: () => protocol, statusOf, isCutOff, watch, waitLimitMs };
  }

  search(index: number, seeds: readonly number[]): Finding {
    this.#sandbox.allow(labLimits.ticksPerCheck);
    return search(this.#program, rubrics[this.#labId], index, seeds);
  }

  /** Shows what the student's code logged in the one run that is told, and not in the thousands of others. */
  explain(failure: Failure): { trace: Trace; output: string } {
    const { script } = shrink(this.#program, failure, labLimits.shrinkEffort, simplifications);
    const logged: string[] = [];
    this.#runner.print = (node, line) => logged.push(`  ${node.id}: ${oneLine(line)}`);
    const trace = this.replay(script, failure.violation.property);
    this.#runner.print = undefined;
    const diagram = trace.steps.length <= mostStepsDrawn ? [traceAscii(trace)] : [];
    const log = logged.length > 0 ? [['Your code logged:', ...logged.slice(0, mostLoggedLines)].join('\n')] : [];
    return { trace, output: [traceText(trace), ...diagram, ...log].join('\n\n') };
  }

  replay(script: Script, property: Property | undefined): Trace {
    const rubric = rubrics[this.#labId];
    const trace = narrate(this.#program, script, property, propertiesOf(rubric, rubric.criteria.length - 1));
    return { ...trace, lab: { id: this.#labId } };
  }
}
