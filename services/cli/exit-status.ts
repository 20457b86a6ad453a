import { CommanderError } from 'commander';
import { ApiError } from '../../shared/client/errors.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { printError } from './output/print.ts';

export const exitStatus = { ok: 0, failed: 1, badInput: 2, undecided: 3 } as const;

const badInputStatuses = new Set([400, 404, 409, 413, 414, 422, 431]);

/** Ends the command with status 1 unless all was well. */
export function failUnless(ok: boolean): void {
  if (!ok) process.exitCode = exitStatus.failed;
}

/** Prints one line and returns the exit status. `QUEUEBANK_DEBUG=1` adds the stack. */
export function reportFailure(error: unknown): number {
  // The commander library has already printed its own error message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? exitStatus.ok : exitStatus.badInput;
  printError(error instanceof Error ? error.message : String(error));
  if (process.env.QUEUEBANK_DEBUG && error instanceof Error) console.error(error.stack);
  const badInput = error instanceof UsageError || (error instanceof ApiError && badInputStatuses.has(error.status));
  return badInput ? exitStatus.badInput : exitStatus.failed;
}
