// The driver escapes an array one element at a time, which took a fifth of a busy bank's time.

export type Element = string | number | bigint | boolean | null;

/** For numbers, booleans, null and printable ASCII, where JSON's escapes are the same as PostgreSQL's. */
export function arrayLiteral(values: readonly Element[]): string {
  return typeof values[0] === 'bigint' ? `{${values.join()}}` : `{${JSON.stringify(values).slice(1, -1)}}`;
}
