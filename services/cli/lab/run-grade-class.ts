import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { assignmentOf } from '../../labs/class/assignment.ts';
import { classCsv, feedbackNames, gradebookCsv, isGraded } from '../../labs/class/class-files.ts';
import { gradeClass } from '../../labs/class/grade-class.ts';
import { readRoster } from '../../labs/class/roster.ts';
import { firstFailure } from '../../labs/results.ts';
import type { Isolation } from '../../labs/sql/isolation.ts';
import { failUnless } from '../exit-status.ts';
import { print, printNote, printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { table } from '../output/table.ts';
import { plural, terminalSafe } from '../output/text.ts';
import { cannotWrite } from './cannot-write.ts';
import type { FileOptions } from './options.ts';
import { describeGrade } from './report.ts';

interface ClassOptions extends FileOptions {
  readonly isolation?: Isolation;
  readonly feedback?: string;
  readonly groups?: boolean;
}

export async function runGradeClass(typedId: string, path: string, options: ClassOptions): Promise<void> {
  const assignment = await assignmentOf(typedId, options.seeds ?? [], options.isolation ?? 'bubblewrap');
  const { out: file = `${assignment.id}-grades.csv` } = options;
  const stem = file.replace(/\.csv$/i, '');
  const { feedback = `${stem.replace(/-grades$/, '')}-feedback` } = options;
  const isOwnOutput = (name: string): boolean => name.endsWith('.csv') || resolve(path, name) === resolve(feedback);
  const { students, ignored } = await readRoster(path, isOwnOutput, options.groups);
  // Grading a class takes minutes, so check first that the output files can be written. Appending nothing leaves an
  // existing file unchanged.
  await appendFile(file, '').catch(cannotWrite(file));
  await mkdir(feedback, { recursive: true }).catch(cannotWrite(feedback));

  const progress = new ProgressLine();
  const graded = await gradeClass(assignment, students, (done) => progress.update(progressBar(done, students.length)));
  progress.clear();

  const write = (to: string, text: string): Promise<void> => writeFile(to, text).catch(cannotWrite(to));
  await write(file, classCsv(assignment, graded));
  const names = feedbackNames(graded);
  const reported = graded.map((each, index) => ({ ...each, feedback: join(feedback, names[index] as string) }));
  for (const each of reported) {
    const heading = each.handedAs?.length ? `Graded: ${terminalSafe(each.handedAs.join(', '))}\n\n` : '';
    await write(each.feedback, `${heading}${stripVTControlCharacters(describeGrade(assignment.title, each))}\n`);
  }
  const gradebook = graded.find((each) => each.id)?.gradebook;
  if (gradebook) await write(`${stem}-${gradebook}.csv`, gradebookCsv(gradebook, assignment, graded));

  const rows = graded.map((each) => [
    terminalSafe(each.submission),
    isGraded(each) ? each.score : '',
    terminalSafe(each.handedAs?.join(', ') ?? ''),
    terminalSafe(firstFailure(each)),
  ]);
  printResult(options, reported, () => table(['Submission', 'Score', 'File', 'First failure'], rows));
  for (const name of ignored) printNote(`Left out, as it is not a submission: ${name}`);
  for (const { submission, review, identicalTo } of graded) {
    if (review) printNote(terminalSafe(`Review ${submission}: ${review}`));
    if (identicalTo.length > 0) printNote(terminalSafe(`${submission} is identical to ${identicalTo.join(', ')}`));
  }
  failUnless(graded.every(isGraded));
  if (options.json) return;
  print(
    terminalSafe(`Wrote ${plural(graded.filter(isGraded).length, 'grade')} to ${file}, and feedback to ${feedback}`),
  );
  if (gradebook) print(terminalSafe(`For the gradebook, import ${stem}-${gradebook}.csv`));
  if (gradebook === 'moodle') print('If groups handed these in, do not import it. Grade again with --groups.');
}
