import { join, relative, sep } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { traceHtml } from '../../../shared/report/diagrams/html.ts';
import { type Grade, grade } from '../../labs/simulated/grader/grade.ts';
import { type LabFolder, openFolder, readStudentFile } from '../../labs/simulated/read-folder.ts';
import { programLabAt } from '../../labs/sql/find-lab.ts';
import { shellWord } from '../output/text.ts';
import type { GradeOptions } from './options.ts';
import { presentGrade } from './present-grade.ts';

export async function runGrade(path: string, options: GradeOptions): Promise<void> {
  const programLab = await programLabAt(path, options.lab);
  if (programLab) return (await import('./run-program.ts')).gradeProgramAt(programLab, path, options);
  if (options.check || options.backend) throw new UsageError('--check and --backend are for labs 9 to 11.');
  const folder = await openFolder(path, options.lab);
  const { lab, solutionPath } = folder;
  await presentGrade(
    {
      title: lab.title,
      watched: { name: solutionPath, paths: [solutionPath] },
      async grade(onResult) {
        const submission = { labId: lab.id, source: await readStudentFile(solutionPath), seeds: options.seeds ?? [] };
        const { results, traces } = await grade(submission, onResult);
        return { results, traceFiles: (directory) => traceFiles(directory, traces, folder) };
      },
    },
    options,
  );
}

function* traceFiles(
  directory: string,
  traces: Grade['traces'],
  { lab, solutionPath }: LabFolder,
): Iterable<[string, string]> {
  const origin = { id: lab.id, solution: relative(directory, solutionPath).replaceAll(sep, '/') };
  for (const [index, trace] of Object.entries(traces)) {
    const name = `check-${Number(index) + 1}`;
    yield [`${name}.html`, traceHtml(trace, `queuebank sim --replay ${shellWord(join(directory, `${name}.json`))}`)];
    yield [`${name}.json`, JSON.stringify({ ...trace, lab: origin })];
  }
}
