import type { Cents } from './money.ts';

export type NodeId = string;
export type AccountId = string;

export interface AccountOpening {
  readonly id: AccountId;
  readonly bank: NodeId;
  readonly balance: Cents;
  readonly overdraft: boolean;
}

export interface Atm {
  readonly id: NodeId;
  /** The most that the ATM pays from one account while it cannot reach the bank. Payments count until confirmed. */
  readonly offlineLimit: Cents;
  readonly timeoutMs: number;
}

/** What every node knows about the network. Accounts are not here: they live in the databases. */
export interface Network {
  readonly banks: readonly NodeId[];
  readonly clearing: NodeId;
  readonly atms: readonly Atm[];
  readonly holding: { readonly requested: AccountId; readonly confirmed: AccountId };
  readonly overdraftPenalty: Cents;
}

/** The parsed contents of a network file: the network, and the accounts that it starts with. */
export interface NetworkDefinition extends Network {
  readonly accounts: readonly AccountOpening[];
}

export interface Queue {
  readonly name: string;
  readonly from: NodeId;
  readonly to: NodeId;
}

export const defaultAtmTimeoutMs = 2_000;

export const defaultNetwork: NetworkDefinition = {
  banks: ['A', 'B', 'C'],
  clearing: 'C',
  accounts: [
    { id: 'A1', bank: 'A', balance: 100_00n, overdraft: true },
    { id: 'A2', bank: 'B', balance: 100_00n, overdraft: true },
    { id: 'alice', bank: 'C', balance: 1000_00n, overdraft: false },
    { id: 'bob', bank: 'C', balance: 500_00n, overdraft: false },
  ],
  atms: [
    { id: 'ATM1', offlineLimit: 200_00n, timeoutMs: defaultAtmTimeoutMs },
    { id: 'ATM2', offlineLimit: 200_00n, timeoutMs: defaultAtmTimeoutMs },
  ],
  holding: { requested: 'A3', confirmed: 'A4' },
  overdraftPenalty: 25_00n,
};

export function nodesOf(network: Network): NodeId[] {
  return [...network.banks, ...network.atms.map((atm) => atm.id)];
}

export function findAtm(network: Network, id: NodeId): Atm | undefined {
  return network.atms.find((atm) => atm.id === id);
}

/** The clearing bank talks to every other node, and they talk only to it. */
export function peersOf(network: Network, id: NodeId): NodeId[] {
  return id === network.clearing ? nodesOf(network).filter((node) => node !== id) : [network.clearing];
}

export function queueName(network: Network, from: NodeId, to: NodeId): string {
  const index = network.banks.filter((bank) => bank !== network.clearing).indexOf(to);
  return from === network.clearing && index >= 0 ? `Q${index + 1}` : `${from}>${to}`;
}

/** Every queue that crosses the broker: first out of the clearing bank, then back to it. */
export function queuesOf(network: Network): Queue[] {
  const { clearing } = network;
  const queue = (from: NodeId, to: NodeId): Queue => ({ name: queueName(network, from, to), from, to });
  const peers = peersOf(network, clearing);
  return [...peers.map((peer) => queue(clearing, peer)), ...peers.map((peer) => queue(peer, clearing))];
}
