// The IETF draft writes an Idempotency-Key as a quoted string. Most clients send it bare.

export function toKeyHeader(key: string): string {
  return `"${key.replace(/["\\]/g, '\\$&')}"`;
}

export function fromKeyHeader(header: string): string {
  return /^"((?:[^"\\]|\\["\\])*)"$/.exec(header)?.[1]?.replace(/\\(.)/g, '$1') ?? header;
}
