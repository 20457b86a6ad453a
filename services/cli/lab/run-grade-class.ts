import { appendFile, writeFile } from 'node:fs/promises';
import { firstFailure } from '../../labs/grading/results.ts';
import { classCsv } from '../../labs/instructors/class-csv.ts';
import { gradeClass, listSubmissions } from '../../labs/instructors/grade-class.ts';
import { findLab } from '../../labs/labs.ts';
import { print, printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { table } from '../output/table.ts';
import { plural, terminalSafe } from '../output/text.ts';
import { cannotWrite } from './cannot-write.ts';
import type { FileOptions } from './options.ts';

export async function runGradeClass(typedId: string, directory: string, options: FileOptions): Promise<void> {
  const { id } = findLab(typedId);
  const { out: file = `${id}-grades.csv`, seeds = [] } = options;
  const submissions = await listSubmissions(directory);
  // A class takes minutes, so learn now whether its grades can be kept. This leaves earlier ones as they are.
  await appendFile(file, '').catch(cannotWrite(file));

  const progress = new ProgressLine();
  const graded = await gradeClass(id, submissions, seeds, (done) =>
    progress.update(progressBar(done, submissions.length)),
  );
  progress.clear();
  await writeFile(file, classCsv(id, graded)).catch(cannotWrite(file));

  const rows = graded.map((each) => [terminalSafe(each.submission), each.score, terminalSafe(firstFailure(each))]);
  printResult(options, graded, () => table(['Submission', 'Score', 'First failure'], rows));
  if (!options.json) print(terminalSafe(`Wrote ${plural(graded.length, 'grade')} to ${file}`));
}
