import { type AccountOpening, defaultNetwork, type NetworkDefinition } from '../../shared/model/network.ts';
import type { Call } from '../../shared/sim/calls.ts';
import type { LabId } from './labs.ts';

/** The default network, with a customer at each of A and B who has no overdraft. */
export const labNetwork: NetworkDefinition = {
  ...defaultNetwork,
  accounts: [
    ...defaultNetwork.accounts,
    { id: 'carol', bank: 'A', balance: 50_00n, overdraft: false },
    { id: 'dave', bank: 'B', balance: 50_00n, overdraft: false },
  ],
};

/** The grader's checks also use these, so that a transfer can involve only one of A and B. */
const gradingAccounts: readonly AccountOpening[] = [
  ...labNetwork.accounts,
  { id: 'erin', bank: 'A', balance: 100_00n, overdraft: true },
  { id: 'frank', bank: 'C', balance: 100_00n, overdraft: true },
];

/** Every bank and account, with an ATM only if the lab is about one. */
export function gradingNetwork(labId: LabId): NetworkDefinition {
  return { ...labNetwork, accounts: gradingAccounts, atms: labNetwork.atms.slice(0, labId === 'atm' ? 1 : 0) };
}

/** Leaves out the banks that no call concerns, since each would multiply the states to explore. */
export function narrowedTo(calls: readonly Call[], network: NetworkDefinition): NetworkDefinition {
  const named = new Set<unknown>(calls.flatMap(({ request }) => Object.values(request)));
  const accounts = network.accounts.filter(({ id }) => named.has(id));
  const banks = network.banks.filter((id) => id === network.clearing || accounts.some(({ bank }) => bank === id));
  return { ...network, banks, accounts };
}
