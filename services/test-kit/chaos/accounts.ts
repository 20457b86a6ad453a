import type { AccountId, AccountOpening, NetworkDefinition } from '../../../shared/model/network.ts';
import { defaultNetwork } from '../../../shared/model/network.ts';

const plenty = 1_000_000_000_00n;

/**
 * Each account has a role from which a client can predict the outcome of its requests, whatever the faults. The
 * expected balances therefore hardly depend on what the banks report.
 */
const roles = {
  /** An account that may overdraw, but is too rich ever to need to. */
  trusted: { perBank: 40, balance: plenty, overdraft: true },
  /** An account that may not overdraw, and always has the funds. */
  funded: { perBank: 40, balance: plenty, overdraft: false },
  /** An account that never holds money, so every transfer from it is refused. */
  empty: { perBank: 2, balance: 0n, overdraft: false },
  /** An empty account that may overdraw. Only an ATM that is cut off pays it cash, and each payment costs a penalty. */
  debtor: { perBank: 2, balance: 0n, overdraft: true },
  /** An account that often lacks the funds, so only its bank can tell which of its concurrent transfers succeed. */
  tight: { perBank: 2, balance: 50_00n, overdraft: false },
  /** An account that is closed before the load starts. */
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

/** The ATMs have a short time-out, so that even a brief fault makes them decide without their bank. */
export const chaosNetwork: NetworkDefinition = {
  ...defaultNetwork,
  accounts: customers.map(({ role: _role, ...account }) => account),
  atms: defaultNetwork.atms.map((atm) => ({ ...atm, timeoutMs: 400 })),
};
