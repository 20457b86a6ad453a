import { isCutOff } from '../../../shared/protocol/handlers/withdraw.ts';
import { createProtocol } from '../../../shared/protocol/protocol.ts';
import { standing } from '../../../shared/protocol/rules/status.ts';
import { traceAscii } from '../../../shared/sim/diagrams/ascii.ts';
import { traceText } from '../../../shared/sim/diagrams/text.ts';
import { narrate } from '../../../shared/sim/explain.ts';
import type { Program } from '../../../shared/sim/program.ts';
import type { Failure } from '../../../shared/sim/replay.ts';
import { shrink } from '../../../shared/sim/shrink.ts';
import type { Trace } from '../../../shared/sim/trace.ts';
import { adapters } from '../adapters/adapters.ts';
import { Student } from '../adapters/student.ts';
import { labLimits } from '../lab-limits.ts';
import { gradingNetwork } from '../lab-network.ts';
import { rubrics } from '../rubrics/rubrics.ts';
import { BranchingRunner } from '../sandbox/branching-runner.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import { oneLine, StudentError } from '../sandbox/student-error.ts';
import { nothingRan, notTried, type Submission, type TestResult, testResult, type Verdict } from './results.ts';
import { search } from './search.ts';

const mostSteps = 60;
const mostLoggedLines = 30;

/** The simulator, its checks and the score are all out here. The student's code only asks for effects. */
export async function judge({ labId, source, seeds }: Submission): Promise<Verdict> {
  let runner: BranchingRunner;
  try {
    runner = new BranchingRunner(await Sandbox.open(source, 'grading'));
  } catch (error) {
    if (error instanceof StudentError) return nothingRan(labId, error.message);
    throw error;
  }
  const protocol = createProtocol(adapters[labId](new Student(runner)));
  const program: Program = { boot: () => protocol, standing, isCutOff };

  const tests: TestResult[] = [];
  const traces: Record<number, Trace> = {};
  for (const [index, criterion] of rubrics[labId].entries()) {
    if (tests[0]?.status === 'failed') {
      tests.push(testResult(criterion, false, notTried));
      continue;
    }
    const finding = search(program, gradingNetwork(labId), criterion, seeds);
    if (finding.type === 'none') {
      const explored = finding.states > 0 ? [`${finding.states} explored states`] : [];
      const simulated = finding.runs > 0 ? [`${finding.runs} simulated runs`] : [];
      tests.push(testResult(criterion, true, `No failure in ${[...explored, ...simulated].join(' and ')}.`));
    } else if (finding.type === 'complaint') {
      tests.push(testResult(criterion, false, finding.complaint));
    } else {
      const { trace, output } = explain(finding.failure, program, runner);
      traces[index] = trace;
      tests.push(testResult(criterion, false, output));
    }
  }
  return { tests, traces };
}

/** Shows what the student's code logged in the one run that is told, and not in the thousands of others. */
function explain(failure: Failure, program: Program, runner: BranchingRunner): { trace: Trace; output: string } {
  const { script } = shrink(program, failure, labLimits.shrinkEffort);
  const logged: string[] = [];
  runner.print = (node, line) => logged.push(`  ${node.id}: ${oneLine(line)}`);
  const trace = narrate(program, script, failure.violation.property);
  runner.print = undefined;
  const log = logged.length > 0 ? [['Your code logged:', ...logged.slice(0, mostLoggedLines)].join('\n')] : [];
  const shown = { ...trace, steps: trace.steps.slice(-mostSteps) };
  const cut = trace.steps.length > mostSteps ? [`These are the last ${mostSteps} of ${trace.steps.length} steps.`] : [];
  return { trace, output: [traceText(shown), traceAscii(shown), ...cut, ...log].join('\n\n') };
}
