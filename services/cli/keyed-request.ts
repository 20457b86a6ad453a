import { Option } from 'commander';
import { keyPattern, keyRule } from '../../shared/api/headers.ts';
import { newKey } from '../../shared/client/client.ts';
import { leavesOutcomeUnknown } from '../../shared/client/errors.ts';
import { UsageError } from '../../shared/model/errors.ts';

export function keyOption(): Option {
  return new Option('--key <key>', 'the idempotency key: repeating a command with it does nothing twice');
}

/** Sends a request with an idempotency key. If the outcome stays unknown, the error tells the key, for a safe retry. */
export async function withKey<Result>(
  typed: string | undefined,
  send: (key: string) => Promise<Result>,
): Promise<Result> {
  const key = typed ?? newKey();
  if (!keyPattern.test(key)) throw new UsageError(`A key is ${keyRule}.`);
  try {
    return await send(key);
  } catch (error) {
    if (!leavesOutcomeUnknown(error)) throw error;
    throw new Error(`${error.message} It may have gone through. To find out safely, repeat with --key ${key}`);
  }
}
