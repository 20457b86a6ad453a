import { solutionFile } from '../../labs.ts';

/** Something that the student's code did wrong. Its message is all that the student needs to see. */
export class StudentError extends Error {
  readonly line: number | undefined;

  constructor(problem: string, line?: number) {
    super(`${solutionFile}${line === undefined ? '' : `:${line}`}: ${oneLine(problem)}`);
    this.name = 'StudentError';
    this.line = line;
  }
}

/** For a grader that had to be ended from outside. */
export const tooCostly = new StudentError('This code takes too much time or memory. Is it an endless loop?').message;

/** The innermost line of the student's file in a QuickJS stack. */
export function lineIn(stack: string): number | undefined {
  return Number(/solution\.ts:(\d+)/.exec(stack)?.[1]) || undefined;
}

/** Text that a student chose cannot add lines to a report, or steer a terminal. */
export function oneLine(text: string): string {
  return text.slice(0, 300).replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]+/gu, ' ');
}

export const endless = 'This code runs too long. Is this an endless loop?';

const translations: readonly (readonly [RegExp, string])[] = [
  [/^interrupted$/, endless],
  [/^(out of memory|threw null|string too long|invalid string length)/i, 'This code uses too much memory.'],
  [/^(stack overflow|Maximum call stack)/, 'Calls are nested too deeply. Is it an endless recursion?'],
  [/^cannot convert BigInt to number/i, 'Amounts are bigints, which do not mix with numbers. Write 2n for 2.'],
  [
    /^unexpected 'yield' keyword/,
    'yield* works only directly in a function*. The function given to transact or read cannot yield.',
  ],
];

export function syntaxError(source: string, message: string, line: number | undefined): StudentError {
  const hasAwait = /\bawait\b/.test(source.split('\n')[(line ?? 0) - 1] ?? '');
  const plain = hasAwait ? 'The labs do not use await. Write yield* in its place.' : inPlainWords(message);
  return new StudentError(`Syntax error: ${plain ?? message}`, line);
}

/** What a student is told in place of a message of the engine, if that one would not help. */
export function inPlainWords(engineMessage: string): string | undefined {
  return translations.find(([pattern]) => pattern.test(engineMessage))?.[1];
}
