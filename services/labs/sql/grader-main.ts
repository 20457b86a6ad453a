import { once } from 'node:events';
import { NoSandbox } from '../../../shared/host/sandbox/sandbox.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { BuiltProgram, type BuiltProgramOptions } from './built-program.ts';
import { findAnyLab } from './find-lab.ts';
import { networkSandboxes } from './isolation.ts';
import type { ProgramLab } from './program-lab.ts';
import { type CheckResult, type GradingPlan, runChecks } from './run-checks.ts';

// Grades one program, in a process that has none of the grader's variables.

export interface GraderOrder extends BuiltProgramOptions, GradingPlan {
  readonly lab: string;
}

export type GraderReport =
  | CheckResult
  /** The program cannot be built. */
  | { readonly problem: string }
  /** The machine or the lab is at fault. */
  | { readonly trouble: string };

// What is made here must be readable by the user that the program runs as.
process.umask(0o022);
const stopping = new AbortController();
process.once('disconnect', () => stopping.abort());
const tell = (report: GraderReport): Promise<unknown> => new Promise((resolve) => process.send?.(report, resolve));

const [order] = (await once(process, 'message')) as [GraderOrder];
let isBuilt = false;
const sandboxes = await networkSandboxes(order.isolation);
const builtProgram = new BuiltProgram(order, sandboxes);
try {
  await builtProgram.build(stopping.signal);
  isBuilt = true;
  const lab = (await findAnyLab(order.lab)) as ProgramLab;
  await runChecks(lab, builtProgram, order, stopping.signal, tell);
} catch (error) {
  const { message } = error as Error;
  await tell(
    !isBuilt && error instanceof UsageError && !(error instanceof NoSandbox)
      ? { problem: message }
      : { trouble: message },
  );
}
await sandboxes.close();
process.exit();
