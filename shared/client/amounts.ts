import type { Cents } from '../model/money.ts';

/** Reads an amount as the API gives it: signed, with two decimals. */
export function centsOf(money: string): Cents {
  return BigInt(money.replace('.', ''));
}
