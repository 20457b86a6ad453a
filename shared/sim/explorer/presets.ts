import { type AccountOpening, defaultNetwork, type NetworkDefinition } from '../../model/network.ts';
import { type Call, closing, transfer, withdrawal } from '../calls.ts';
import type { ExplorationOptions } from './explore.ts';

export interface Preset extends Pick<ExplorationOptions, 'network' | 'calls' | 'secondWorkers' | 'bounds'> {
  readonly about: string;
}

const account = (id: string, bank: string, overdraft: boolean): AccountOpening => ({
  id,
  bank,
  balance: 100_00n,
  overdraft,
});

// A network with only the nodes that take part, since even an idle node multiplies the states to explore.
function network(accounts: readonly AccountOpening[], atms = 0): NetworkDefinition {
  const banks = defaultNetwork.banks.filter((bank) => bank === 'C' || accounts.some((held) => held.bank === bank));
  return { ...defaultNetwork, banks, accounts, atms: defaultNetwork.atms.slice(0, atms) };
}

const anyFault = { crashes: 1, misdeliveries: 1, databaseFaults: 1, earlyTimers: 1, preemptions: 1 };

export const presets = {
  direct: {
    about: 'one transfer between two banks, by the direct route',
    network: network([account('A1', 'A', true), account('A2', 'B', true)]),
    calls: [transfer('t1', 'A1', 'A2', 10_00n)],
    bounds: { crashes: 1, misdeliveries: 1 },
  },
  local: {
    about: 'a double click and a rival transfer at the clearing bank, which has two workers',
    network: network([account('alice', 'C', false), account('bob', 'C', false)]),
    calls: [
      transfer('t1', 'alice', 'bob', 60_00n),
      transfer('t1', 'alice', 'bob', 60_00n),
      transfer('t2', 'alice', 'bob', 60_00n),
    ],
    secondWorkers: ['C'],
    bounds: { crashes: 2, databaseFaults: 2, preemptions: 2, faults: 3 },
  },
  order: {
    about: 'two transfers through one queue, to a bank that has two workers',
    network: network([account('A1', 'A', true), account('bob', 'C', false)]),
    calls: [transfer('t1', 'A1', 'bob', 10_00n), transfer('t2', 'A1', 'bob', 20_00n)],
    secondWorkers: ['A'],
    bounds: { misdeliveries: 1, preemptions: 1, faults: 1 },
  },
  holding: {
    about: 'two transfers by the holding route, with funds for one',
    network: network([account('A1', 'A', false), account('A2', 'B', false)]),
    calls: [transfer('t1', 'A1', 'A2', 60_00n), transfer('t2', 'A1', 'A2', 60_00n)],
    bounds: { ...anyFault, faults: 1 },
  },
  returned: {
    about: 'a credit to an account that has been closed',
    network: network([account('A1', 'A', true), account('A2', 'B', true)]),
    calls: [closing('A2'), transfer('t1', 'A1', 'A2', 10_00n)],
    bounds: { ...anyFault, faults: 1 },
  },
  atm: {
    about: "the bank's approval races the ATM's time-out and a restart",
    network: network([account('A1', 'A', true)], 1),
    calls: [withdrawal('ATM1', 'w1', 'A1', 50_00n)],
    bounds: { crashes: 1, earlyTimers: 1 },
  },
  overdraft: {
    about: 'two withdrawals that the balance does not cover race their time-outs, the offline limit and a penalty',
    network: network([account('A1', 'C', true)], 1),
    calls: [withdrawal('ATM1', 'w1', 'A1', 150_00n), withdrawal('ATM1', 'w2', 'A1', 150_00n)],
    bounds: { ...anyFault, faults: 1 },
  },
} as const satisfies Record<string, Preset>;

export type PresetName = keyof typeof presets;

/** Makes `count` transfers or withdrawals, by repeating the given ones under new idempotency keys. */
export function repeatCalls(calls: readonly Call[], count: number): Call[] {
  const payments = calls.filter((call) => call.type !== 'register');
  const repeated = Array.from({ length: count }, (_, index) => {
    const call = payments[index % payments.length] as (typeof payments)[number];
    if (index < payments.length) return call;
    return { ...call, request: { ...call.request, id: `${call.request.id[0]}${index + 1}` } } as Call;
  });
  return [...calls.filter((call) => call.type === 'register'), ...repeated];
}
