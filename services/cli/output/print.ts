import type { JsonOptions } from '../options.ts';
import { terminalSafe } from './text.ts';

export function print(text = ''): void {
  process.stdout.write(`${text}\n`);
}

/** For remarks that are no part of the result. They go to stderr, so `--json` stays clean. */
export function printNote(text: string): void {
  process.stderr.write(`${terminalSafe(text)}\n`);
}

export function printError(text: string): void {
  printNote(`error: ${text}`);
}

function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2).replace(/[^\n -~]+/g, terminalSafe));
}

/** Prints a command's result, as JSON if that was asked for. */
export function printResult<Result>(options: JsonOptions, result: Result, describe: (result: Result) => string): void {
  if (options.json) printJson(result);
  else print(describe(result));
}
