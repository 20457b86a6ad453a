import { UsageError } from '../model/errors.ts';

/** A token travels in an Authorization header. */
export function refuseMalformedToken(token: string): void {
  if (!/^[!-~]+$/.test(token)) throw new UsageError('A token is printable ASCII with no spaces.');
}
