import { stringify } from 'csv-stringify/sync';
import { escapeMarkup } from '../../../shared/report/diagrams/svg.ts';
import { firstFailure, fullMarks } from '../results.ts';
import { oneLine } from '../simulated/engine/student-error.ts';
import type { Assignment } from './assignment.ts';
import type { GradedStudent } from './grade-class.ts';
import type { Gradebook } from './roster.ts';

type SheetCell = string | number;

/** Students choose their files' names and their errors' words, so no cell may run as a formula. */
function csv(rows: readonly (readonly SheetCell[])[]): string {
  const tidy = (cell: SheetCell): SheetCell => (typeof cell === 'string' ? oneLine(cell).trim() : cell);
  return stringify(
    rows.map((row) => row.map(tidy)),
    { escape_formulas: true, quoted_string: true, record_delimiter: 'windows' },
  );
}

/** A submission that could not be graded in full gets no score, rather than 0. */
export const isGraded = ({ tests }: GradedStudent): boolean => tests.every(({ status }) => status !== 'not-graded');

/** For the instructor to read. The byte-order mark makes Excel read it as UTF-8. */
export function classCsv({ checks }: Assignment, graded: readonly GradedStudent[]): string {
  const ifExported = (...cells: SheetCell[]): SheetCell[] => (graded.some(({ id }) => id) ? cells : []);
  const ifCanvas = (cell: SheetCell): SheetCell[] =>
    graded.some(({ gradebook }) => gradebook === 'canvas') ? [cell] : [];
  return `\ufeff${csv([
    [
      'Submission',
      ...ifExported('ID'),
      ...ifCanvas('Late'),
      'Score',
      'Out of',
      ...checks.map(({ name }) => name),
      'First failure',
      'File',
      'Review',
      'Identical to',
    ],
    ...graded.map((each) => [
      each.submission,
      ...ifExported(each.id ?? ''),
      ...ifCanvas(each.late ? 'late' : ''),
      isGraded(each) ? each.score : '',
      fullMarks(each),
      ...each.tests.map((test) => (test.status === 'not-graded' ? '' : test.score)),
      firstFailure(each),
      each.handedAs?.join(', ') ?? '',
      each.review ?? '',
      each.identicalTo.join(', '),
    ]),
  ])}`;
}

/**
 * For the gradebook to import. Canvas would take each further column for another assignment, and cannot read a
 * byte-order mark before a quote.
 */
export function gradebookCsv(gradebook: Gradebook, { title }: Assignment, graded: readonly GradedStudent[]): string {
  const known = graded.filter((each) => each.id && isGraded(each));
  if (gradebook === 'canvas') {
    return csv([
      ['Student', 'ID', 'SIS User ID', 'SIS Login ID', 'Section', title],
      ...known.map(({ submission, id = '', score }) => [submission, id, '', '', '', score]),
    ]);
  }
  // Moodle keeps any grade that is newer than the row's time, and shows a comment as HTML.
  const now = new Date().toISOString().replace(/\.\d+Z$/, '+00:00');
  return csv([
    ['Identifier', 'Full name', 'Grade', 'Last modified (grade)', 'Feedback comments'],
    ...known.map((each) => [
      `Participant ${each.id}`,
      each.submission,
      each.score,
      now,
      escapeMarkup(firstFailure(each)),
    ]),
  ]);
}

/** One for each student. Moodle gives a file to the student whose number follows the first underscore. */
export function feedbackNames(graded: readonly GradedStudent[]): string[] {
  const taken = new Set<string>();
  return graded.map(({ submission, id, gradebook }) => {
    const name = submission.replace(/[\p{C}/\\:*?"<>|]/gu, '-').slice(0, 60);
    const stem = [name, id, id && gradebook === 'moodle' && 'assignsubmission_file_feedback'].filter(Boolean).join('_');
    let free = stem;
    for (let count = 2; taken.has(free.toLowerCase()); count++) free = `${stem}-${count}`;
    taken.add(free.toLowerCase());
    return `${free}.txt`;
  });
}
