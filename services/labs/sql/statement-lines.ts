import type { StudentProgram } from './program-files.ts';

// The grader sees a program's statements on the wire, and not its stack. So it finds each statement's line by its text.

interface WrittenStatement {
  /** Such as `main.py:12`. */
  readonly place: string;
  /** The text between its placeholders, in order. */
  readonly pieces: readonly string[];
}

/** The opening of a string that holds SQL. A report shortens long statements, so their ends cannot be compared. */
const sqlString =
  /(["'`])\s{0,80}((?:select|insert|update|delete|with|begin|commit|rollback|lock)\b(?:(?!\1).){0,120})/gis;
const placeholder = /\$\d+|\$?\{[^}]*\}?|%(?:\(\w+\))?s|\?|\\.?/;
const longestSourceBytes = 200_000;

function statementsIn(files: StudentProgram['files']): WrittenStatement[] {
  return [...files].flatMap(([path, bytes]) => {
    if (/\.(md|sql|json)$|^service\./i.test(path) || bytes.length > longestSourceBytes) return [];
    const source = new TextDecoder().decode(bytes);
    return [...source.matchAll(sqlString)].map(({ index, 2: sql = '' }) => ({
      place: `${path}:${source.slice(0, index).split('\n').length}`,
      pieces: sql.replace(/\s+/g, ' ').trim().split(placeholder),
    }));
  });
}

function isSentAs({ pieces }: WrittenStatement, step: string): boolean {
  let from = 0;
  return pieces.every((piece) => {
    const at = step.indexOf(piece, from);
    from = at + piece.length;
    return at >= 0;
  });
}

/** Adds to each step of a report the line that sent it. A statement that two lines could have sent names both. */
export function withSourceLines(steps: readonly string[], files: StudentProgram['files']): string[] {
  const statements = statementsIn(files);
  const lengthOf = ({ pieces }: WrittenStatement): number => pieces.join('').length;
  return steps.map((step) => {
    const candidates = statements.filter((statement) => isSentAs(statement, step));
    const longest = Math.max(...candidates.map(lengthOf));
    const places = candidates.filter((statement) => lengthOf(statement) === longest).map(({ place }) => place);
    return places.length > 0 && places.length <= 2 ? `${step}  (${places.join(' or ')})` : step;
  });
}
