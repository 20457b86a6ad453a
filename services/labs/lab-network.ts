import { defaultNetwork, type NetworkDefinition } from '../../shared/model/network.ts';

/** The default network, with a customer at each of A and B who has no overdraft. */
export const labNetwork: NetworkDefinition = {
  ...defaultNetwork,
  accounts: [
    ...defaultNetwork.accounts,
    { id: 'carol', bank: 'A', balance: 50_00n, overdraft: false },
    { id: 'dave', bank: 'B', balance: 50_00n, overdraft: false },
  ],
};
