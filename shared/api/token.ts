import { Refusal } from '../model/refusal.ts';

/** A token travels in an Authorization header. */
export function refuseMalformedToken(token: string): void {
  if (!/^[!-~]+$/.test(token)) throw new Refusal('A token is printable ASCII with no spaces.');
}
