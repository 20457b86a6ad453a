import { stringify } from 'csv-stringify/sync';
import { firstFailure, fullMarks } from '../grading/results.ts';
import type { LabId } from '../labs.ts';
import { rubrics } from '../rubrics/rubrics.ts';
import { oneLine } from '../sandbox/student-error.ts';
import type { GradedSubmission } from './grade-class.ts';

/** Students choose their folders' names and their errors' words, so no cell may run as a formula. */
export function classCsv(labId: LabId, graded: readonly GradedSubmission[]): string {
  const text = (cell: string): string => oneLine(cell).trim();
  const rows = graded.map((results) => [
    text(results.submission),
    results.score,
    fullMarks(results),
    ...results.tests.map((test) => test.score),
    text(firstFailure(results)),
  ]);
  const headings = [
    'Submission',
    'Score',
    'Out of',
    ...rubrics[labId].criteria.map(({ name }) => name),
    'First failure',
  ];
  return stringify([headings, ...rows], {
    bom: true,
    escape_formulas: true,
    quoted_string: true,
    record_delimiter: 'windows',
  });
}
