import { UsageError } from '../model/errors.ts';
import { limits } from '../model/limits.ts';

/** The API's access token is sent in an Authorization header, so it must be text that a header can carry. */
export function refuseMalformedToken(token: string): void {
  if (!/^[!-~]+$/.test(token)) throw new UsageError('A token is printable ASCII with no spaces.');
}

export const keyPattern = new RegExp(`^[ -~]{1,${limits.maxKeyLength}}$`);
export const keyRule = `1 to ${limits.maxKeyLength} printable ASCII characters`;

// The IETF draft writes an Idempotency-Key as a quoted string. Most clients send it bare.

export function toKeyHeader(key: string): string {
  return `"${key.replace(/["\\]/g, '\\$&')}"`;
}

export function fromKeyHeader(header: string): string {
  return /^"((?:[^"\\]|\\["\\])*)"$/.exec(header)?.[1]?.replace(/\\(.)/g, '$1') ?? header;
}
