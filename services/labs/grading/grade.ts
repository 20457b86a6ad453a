import { fork } from 'node:child_process';
import { compiledFile } from '../lab-files.ts';
import { labLimits } from '../lab-limits.ts';
import { StudentError } from '../sandbox/student-error.ts';
import { nothingRan, type Results, resultsOf, type Submission, type Verdict } from './results.ts';

export interface Grade {
  readonly results: Results;
  readonly traces: Verdict['traces'];
}

/** The grader's own process ends with this status if the fault is ours. */
const graderBug = 1;

/** Grades in a process of its own. Whatever the student's code does, this gives a result. */
export async function grade(submission: Submission): Promise<Grade> {
  const startMs = performance.now();
  const verdict = await runGrader(submission);
  return { results: resultsOf(verdict, performance.now() - startMs), traces: verdict.traces };
}

function runGrader(submission: Submission): Promise<Verdict> {
  const grader = fork(compiledFile('grading/grader-main.js'), {
    // Optimising the engine, or collecting garbage in parallel, costs more CPU time than it saves in so short a run.
    execArgv: ['--liftoff-only', '--single-threaded-gc', `--max-old-space-size=${labLimits.graderHeapMegabytes}`],
    env: {},
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let verdict: Verdict | undefined;
  let complaints = '';
  grader.stderr?.on('data', (chunk) => {
    complaints = `${complaints}${chunk}`.slice(0, 2_000);
  });
  grader.once('message', (message: Verdict) => {
    verdict = message;
    grader.kill('SIGKILL');
  });
  grader.send(submission);
  return new Promise((resolve, reject) => {
    grader.on('error', reject);
    grader.on('close', (status) => {
      if (verdict) return resolve(verdict);
      if (status === graderBug && complaints) return reject(new Error(`The grader failed: ${complaints.trim()}`));
      const { message } = new StudentError('This code takes too much time or memory. Is it an endless loop?');
      resolve(nothingRan(submission.labId, message));
    });
  });
}
