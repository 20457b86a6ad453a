import { solutionFile } from '../labs.ts';

/** Something that the student's code did wrong. Its message is all that the student needs to see. */
export class StudentError extends Error {
  constructor(problem: string, line?: number | string) {
    super(`${solutionFile}${line === undefined ? '' : `:${line}`}: ${oneLine(problem)}`);
    this.name = 'StudentError';
  }
}

/** For a grader that had to be ended from outside. */
export const tooCostly = new StudentError('This code takes too much time or memory. Is it an endless loop?').message;

/** The innermost line of the student's file in a QuickJS stack. */
export function lineIn(stack: string): string | undefined {
  return /solution\.ts:(\d+)/.exec(stack)?.[1];
}

/** Text that a student chose cannot add lines to a report, or steer a terminal. */
export function oneLine(text: string): string {
  return text.slice(0, 300).replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]+/gu, ' ');
}
