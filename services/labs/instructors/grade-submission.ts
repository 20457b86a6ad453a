import { readStudentFile } from '../folders/read-folder.ts';
import { grade } from '../grading/grade.ts';
import { nothingRan, type Results, resultsOf } from '../grading/results.ts';
import type { LabId } from '../labs.ts';
import { oneLine } from '../sandbox/student-error.ts';
import { findSolution } from './find-solution.ts';

/** For a class, or Gradescope: what cannot be graded scores nothing, and stops nobody else. */
export async function gradeSubmission(labId: LabId, path: string, seeds: readonly number[]): Promise<Results> {
  try {
    const source = await readStudentFile(await findSolution(labId, path));
    return (await grade({ labId, source, seeds })).results;
  } catch (error) {
    return resultsOf(nothingRan(labId, oneLine((error as Error).message)), 0);
  }
}
