import { createProtocol } from '../../../shared/protocol/protocol.ts';
import { standing } from '../../../shared/protocol/rules/status.ts';
import { traceAscii } from '../../../shared/sim/diagrams/ascii.ts';
import { traceText } from '../../../shared/sim/diagrams/text.ts';
import { explain } from '../../../shared/sim/explain.ts';
import type { Script } from '../../../shared/sim/moves.ts';
import type { Program } from '../../../shared/sim/program.ts';
import { replay } from '../../../shared/sim/replay.ts';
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
  const program: Program = { boot: () => protocol, standing };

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
      const trace = explain(program, finding.failure, labLimits.shrinkEffort);
      traces[index] = trace;
      const output = [traceText(trace), traceAscii(trace), ...loggedIn(trace, program, runner)].join('\n\n');
      tests.push(testResult(criterion, false, output));
    }
  }
  return { tests, traces };
}

/** What the student's code printed in the run that is shown, and not in the thousands of others. */
function loggedIn(trace: Trace, program: Program, runner: BranchingRunner): string[] {
  const lines: string[] = [];
  runner.print = (node, line) => lines.push(`  ${node.id}: ${oneLine(line)}`);
  replay(program, trace.script as Script);
  runner.print = undefined;
  return lines.length > 0 ? [['Your code logged:', ...lines.slice(0, mostLoggedLines)].join('\n')] : [];
}
