import type { AccountId, AccountOpening, NetworkDefinition } from '../../../shared/model/network.ts';
import { defaultNetwork } from '../../../shared/model/network.ts';

const plenty = 1_000_000_000_00n;

/**
 * Each account has a role from which a client can predict the outcome of its requests, whatever the faults. The
 * expected balances therefore hardly depend on what the banks report.
 */
const roles = {
  /** Has an overdraft and never needs it. */
  trusted: { perBank: 40, balance: plenty, overdraft: true },
  /** Has no overdraft and always has the funds. */
  funded: { perBank: 40, balance: plenty, overdraft: false },
  /** Is never paid, so whatever it sends is refused. */
  empty: { perBank: 2, balance: 0n, overdraft: false },
  /** Is never paid either, so it gets cash only in partition mode, and each time with a penalty. */
  debtor: { perBank: 2, balance: 0n, overdraft: true },
  /** Often lacks the funds. Only the bank can tell which of its transfers win the race. */
  tight: { perBank: 2, balance: 50_00n, overdraft: false },
  /** Is closed before the load starts. */
  closed: { perBank: 1, balance: 0n, overdraft: false },
} as const;

export type Role = keyof typeof roles;

export interface ChaosCustomer extends AccountOpening {
  readonly role: Role;
}

const customers: ChaosCustomer[] = (Object.keys(roles) as Role[]).flatMap((role) => {
  const { perBank, ...terms } = roles[role];
  const idsAt = (bank: string): AccountId[] => Array.from({ length: perBank }, (_, index) => `${role}-${bank}${index}`);
  return defaultNetwork.banks.flatMap((bank) => idsAt(bank).map((id) => ({ id, bank, role, ...terms })));
});

export function customersWith(...wanted: Role[]): ChaosCustomer[] {
  return customers.filter(({ role }) => wanted.includes(role));
}

/** These ATMs have a short time-out, so that short faults put them into partition mode too. */
export const chaosNetwork: NetworkDefinition = {
  ...defaultNetwork,
  accounts: customers.map(({ role: _role, ...account }) => account),
  atms: defaultNetwork.atms.map((atm) => ({ ...atm, timeoutMs: 400 })),
};
