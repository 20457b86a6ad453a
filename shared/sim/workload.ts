import type { Cents } from '../model/money.ts';
import { type AccountOpening, defaultNetwork, type NetworkDefinition } from '../model/network.ts';
import { type Call, closing, opening, transfer, withdrawal } from './calls.ts';
import type { Random } from './random.ts';

/** The default network, with the kinds of account that it lacks, so that every route can be taken at every bank. */
export const simulatedNetwork: NetworkDefinition = {
  ...defaultNetwork,
  accounts: [
    ...defaultNetwork.accounts,
    { id: 'carol', bank: 'A', balance: 100_00n, overdraft: false },
    { id: 'dave', bank: 'B', balance: 50_00n, overdraft: false },
    { id: 'erin', bank: 'C', balance: 100_00n, overdraft: true },
  ],
};

export const defaultTransfers = 200;

const amounts: readonly Cents[] = [1n, 5_00n, 10_00n, 10_00n, 20_00n, 40_00n, 60_00n, 100_00n, 150_00n, 700_00n];
const cashAmounts: readonly Cents[] = [10_00n, 20_00n, 60_00n, 100_00n, 150_00n, 200_00n];

/** A random workload of that many transfers, mixed with withdrawals, account changes, repeats and reused keys. */
export function randomCalls(random: Random, network: NetworkDefinition, transfers: number): Call[] {
  const accounts: AccountOpening[] = [...network.accounts];
  const calls: Call[] = [];
  // Each run has its own mix, since a bug may need many of one kind in a row.
  const withdrawalShare = network.atms.length > 0 ? random.pick([0.1, 0.1, 0.2, 0.4]) : 0;
  const closingShare = random.pick([0.5, 1, 2]) / Math.max(transfers, 3);
  const favourite = accounts.length > 0 ? random.pick(accounts) : undefined;
  const someone = (): AccountOpening => (favourite && random.chance(0.3) ? favourite : random.pick(accounts));
  const open = (): void => {
    const id = `new${calls.length + 1}`;
    const account = {
      id,
      bank: random.pick(network.banks),
      balance: random.pick(amounts),
      overdraft: random.chance(0.5),
    };
    accounts.push(account);
    calls.push(opening(account));
  };

  while (accounts.length < 2) open();
  for (let number = 1, withdrawals = 0; number <= transfers; number++) {
    while (random.chance(withdrawalShare)) {
      const [atm, customer] = [random.pick(network.atms), someone()];
      // Let the same customer withdraw again at once, since that is what tests an ATM's offline limit.
      do calls.push(withdrawal(atm.id, `w${++withdrawals}`, customer.id, random.pick(cashAmounts)));
      while (random.chance(0.4));
    }
    if (random.chance(Math.min(0.03, 3 / transfers))) open();
    if (random.chance(closingShare)) calls.push(closing(random.pick(accounts).id));

    const payer = someone();
    let payee = random.pick(accounts);
    while (payee === payer) payee = random.pick(accounts);
    calls.push(
      transfer(`t${number}`, payer.id, payee.id, random.pick(amounts), random.chance(0.15) ? 'holding' : undefined),
    );

    if (random.chance(0.15)) calls.push(random.pick(calls.slice(-3)));
    if (random.chance(0.03)) calls.push(transfer(`t${number}`, payer.id, payee.id, 3_33n));
  }
  return calls;
}
