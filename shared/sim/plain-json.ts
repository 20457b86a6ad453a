/** `JSON.stringify`, except that a `bigint` amount is written as `{"cents": "1000"}`. */
export function toPlainJson(value: unknown): string {
  return JSON.stringify(value, (_key, field) => (typeof field === 'bigint' ? { cents: String(field) } : field));
}
