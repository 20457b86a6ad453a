import { writeFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { traceHtml } from '../../../shared/report/diagrams/html.ts';
import { type Grade, grade } from '../../labs/simulated/grader/grade.ts';
import { type LabFolder, openFolder, readStudentFile } from '../../labs/simulated/read-folder.ts';
import { programLabAt } from '../../labs/sql/find-lab.ts';
import { watchSolution } from '../../labs/watch-solution.ts';
import { failUnless, reportFailure } from '../exit-status.ts';
import { printNote, printResult } from '../output/print.ts';
import { shellWord } from '../output/text.ts';
import { cannotWrite } from './cannot-write.ts';
import { clearTraces } from './clear-traces.ts';
import type { GradeOptions } from './options.ts';
import { describeFailure, describeGrade, describeSummary } from './report.ts';

export async function runGrade(path: string, options: GradeOptions): Promise<void> {
  const programLab = await programLabAt(path, options.lab);
  if (programLab) return (await import('./run-program.ts')).gradeProgramAt(programLab, path, options);
  if (options.check || options.backend) throw new UsageError('--check and --backend are for labs 9 to 11.');
  const folder = await openFolder(path, options.lab);
  if (!options.watch) return gradeOnce(folder, options);
  watchSolution([folder.solutionPath], async () => {
    if (!options.json) console.clear();
    await gradeOnce(folder, options).catch(reportFailure);
    printNote(`Watching ${folder.solutionPath}. Press Ctrl+C to stop.`);
  });
}

async function gradeOnce({ lab, solutionPath }: LabFolder, options: GradeOptions): Promise<void> {
  const source = await readStudentFile(solutionPath);
  let hasFailed = false;
  // Under --watch the first failure is told at once, while the other checks are still running.
  const { results, traces } = await grade({ labId: lab.id, source, seeds: options.seeds ?? [] }, (index, test) => {
    if (!options.watch || options.json || hasFailed || test.status === 'passed') return;
    hasFailed = true;
    printResult(options, test, () => `${describeFailure(index, test)}\n`);
  });
  printResult(options, results, () => (options.watch ? describeSummary : describeGrade)(lab.title, results));
  if (options.traces)
    await writeTraces(options.traces, traces, { lab, solutionPath }).catch(cannotWrite(options.traces));
  failUnless(results.tests.every((test) => test.status === 'passed'));
}

async function writeTraces(
  directory: string,
  traces: Grade['traces'],
  { lab, solutionPath }: LabFolder,
): Promise<void> {
  await clearTraces(directory);
  const origin = { id: lab.id, solution: relative(directory, solutionPath).replaceAll(sep, '/') };
  for (const [index, trace] of Object.entries(traces)) {
    const path = join(directory, `check-${Number(index) + 1}`);
    await writeFile(`${path}.html`, traceHtml(trace, `queuebank sim --replay ${shellWord(`${path}.json`)}`));
    await writeFile(`${path}.json`, JSON.stringify({ ...trace, lab: origin }));
    printNote(`Wrote ${path}.html and ${path}.json`);
  }
}
