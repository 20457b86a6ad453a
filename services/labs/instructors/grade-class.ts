import { readdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { Refusal } from '../../../shared/model/refusal.ts';
import { gradeFile } from '../grading/grade.ts';
import { fullMarks, type Results } from '../grading/results.ts';
import type { LabId } from '../labs.ts';
import { rubrics } from '../rubrics/rubrics.ts';
import { oneLine } from '../sandbox/student-error.ts';
import { isClutter, readSubmission } from './find-solution.ts';

const mostAtOnce = 4;

export interface GradedSubmission extends Results {
  readonly submission: string;
}

/** Grades each folder or file in `directory`. The instructor names the lab, whatever a submission says. */
export async function gradeClass(
  labId: LabId,
  directory: string,
  seeds: readonly number[],
  onProgress: (done: number, total: number) => void,
): Promise<GradedSubmission[]> {
  const entries = await readdir(directory).catch(() => {
    throw new Refusal(`There is no folder ${directory}.`);
  });
  // A CSV is the result of an earlier run.
  const names = entries.filter((name) => !isClutter(name) && !name.endsWith('.csv')).sort();
  if (names.length === 0) throw new Refusal(`${directory} holds no submissions.`);

  const graded: GradedSubmission[] = [];
  const waiting = names.entries();
  let done = 0;
  async function work(): Promise<void> {
    for (const [index, submission] of waiting) {
      graded[index] = {
        submission,
        ...(await gradeFile(labId, seeds, () => readSubmission(join(directory, submission)))),
      };
      onProgress(++done, names.length);
    }
  }
  await Promise.all(Array.from({ length: Math.min(availableParallelism(), mostAtOnce) }, work));
  return graded;
}

/** Students choose their folders' names and their errors' words, so no cell may run as a formula. */
export function classCsv(labId: LabId, graded: readonly GradedSubmission[]): string {
  const text = (cell: string): string => oneLine(cell).trim();
  const rows = graded.map((results) => [
    text(results.submission),
    results.score,
    fullMarks(results),
    ...results.tests.map((test) => test.score),
    text(results.tests.find((test) => test.status === 'failed')?.output.split('\n')[0] ?? ''),
  ]);
  const headings = ['Submission', 'Score', 'Out of', ...rubrics[labId].map(({ name }) => name), 'First failure'];
  return stringify([headings, ...rows], {
    bom: true,
    escape_formulas: true,
    quoted_string: true,
    record_delimiter: 'windows',
  });
}
