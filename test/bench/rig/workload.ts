import { randomUUID } from 'node:crypto';
import { defaultNetwork } from '../../../shared/model/network.ts';

export const openingCents = 1_000_000_00n;

export function benchNetwork(accountsPerBank) {
  const accountsAt = (bank) =>
    Array.from({ length: accountsPerBank }, (_, index) => ({
      id: `${bank.toLowerCase()}${index}`,
      bank,
      balance: openingCents,
      overdraft: true,
    }));
  return { ...defaultNetwork, atms: [], accounts: [...accountsAt('A'), ...accountsAt('B')] };
}

const below = (count) => Math.floor(Math.random() * count);

/** Makes transfers between a random account at A and one at B, either way, with random keys. */
export function randomTransfers({ accounts = 1_000, route = undefined } = {}) {
  return () => {
    const [atA, atB] = [`a${below(accounts)}`, `b${below(accounts)}`];
    const fromA = Math.random() < 0.5;
    const amount = `${1 + below(99)}.${10 + below(90)}`;
    return { id: randomUUID(), from: fromA ? atA : atB, to: fromA ? atB : atA, amount, route };
  };
}
