/** Money is whole cents. */
export type Cents = bigint;

const plainAmount = /^(\d{1,18})(?:\.(\d{1,2}))?$/;

/** Reads `10`, `10.5` or `"10.50"`. Anything else, a negative amount included, is undefined. */
export function parseCents(amount: string | number): Cents | undefined {
  // A number prints as the shortest decimal that names it, so 0.29 never becomes 28 cents.
  const match = plainAmount.exec(String(amount));
  return match ? BigInt(match[1] + (match[2] ?? '').padEnd(2, '0')) : undefined;
}

export function formatCents(cents: Cents): string {
  const digits = (cents < 0n ? -cents : cents).toString().padStart(3, '0');
  return `${cents < 0n ? '-' : ''}${digits.slice(0, -2)}.${digits.slice(-2)}`;
}
