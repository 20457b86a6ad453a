import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { traceHtml } from '../../../shared/sim/diagrams/html.ts';
import { type LabFolder, openFolder, readStudentFile } from '../../labs/folders/read-folder.ts';
import { watchSolution } from '../../labs/folders/watch-solution.ts';
import { type Grade, grade } from '../../labs/grading/grade.ts';
import { failUnless, reportFailure } from '../exit-status.ts';
import { printNote, printResult } from '../output/print.ts';
import { cannotWrite } from './cannot-write.ts';
import type { SeedOptions } from './options.ts';
import { describeGrade } from './report.ts';

interface GradeOptions extends SeedOptions {
  readonly watch?: boolean;
  readonly lab?: string;
  readonly traces?: string;
}

export async function runGrade(path: string, options: GradeOptions): Promise<void> {
  const folder = await openFolder(path, options.lab);
  if (!options.watch) return gradeOnce(folder, options);
  watchSolution(folder.solutionPath, async () => {
    if (!options.json) console.clear();
    await gradeOnce(folder, options).catch(reportFailure);
    printNote(`Watching ${folder.solutionPath}. Press Ctrl+C to stop.`);
  });
}

async function gradeOnce({ lab, solutionPath }: LabFolder, options: GradeOptions): Promise<void> {
  const source = await readStudentFile(solutionPath);
  const { results, traces } = await grade({ labId: lab.id, source, seeds: options.seeds ?? [] });
  printResult(options, results, () => describeGrade(lab.title, results, options.watch));
  if (options.traces) await writeTraces(options.traces, traces).catch(cannotWrite(options.traces));
  failUnless(results.tests.every((test) => test.status === 'passed'));
}

async function writeTraces(directory: string, traces: Grade['traces']): Promise<void> {
  await mkdir(directory, { recursive: true });
  for (const [index, trace] of Object.entries(traces)) {
    const path = join(directory, `check-${Number(index) + 1}`);
    await writeFile(`${path}.html`, traceHtml(trace));
    await writeFile(`${path}.json`, JSON.stringify(trace));
    printNote(`Wrote ${path}.html and ${path}.json`);
  }
}
