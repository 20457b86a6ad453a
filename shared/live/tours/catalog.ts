import type { TourListing } from '../../api/live.ts';
import { defaultNetwork, findAtm, type Network, queueName } from '../../model/network.ts';

/** Each is a shipped scenario, written for the default network. */
const names = {
  'ten-dollars': 'The $10 transfer',
  'duplicate-request': 'The double click',
  'crash-apply-after-commit': 'The kill after commit',
  'wiped-broker': 'The wiped broker',
  'holding-funded': 'Holding accounts',
  'atm-overdraft': 'The ATM overdraft',
} as const;

export type TourId = keyof typeof names;

export const tourIds = Object.keys(names) as [TourId, ...TourId[]];

export function isTourId(id: string): id is TourId {
  return Object.hasOwn(names, id);
}

export function listTour(id: TourId, network: Network): TourListing {
  return { id, name: names[id], obstacle: obstacleTo(id, network) };
}

/** A tour brings its own accounts, but its sentences name banks, queues and rules that must be as it expects. */
function obstacleTo(id: TourId, network: Network): string | null {
  const { clearing, holding, overdraftPenalty } = defaultNetwork;
  if (
    network.clearing !== clearing ||
    queueName(network, clearing, 'A') !== 'Q1' ||
    queueName(network, clearing, 'B') !== 'Q2'
  ) {
    return 'The tours need a network whose first banks are A and B, with C as its clearing bank.';
  }
  if (
    id === 'holding-funded' &&
    (network.holding.requested !== holding.requested || network.holding.confirmed !== holding.confirmed)
  ) {
    return 'The tour of holding accounts needs them to be A3 and A4.';
  }
  const sameAtm = findAtm(network, 'ATM1')?.offlineLimit === findAtm(defaultNetwork, 'ATM1')?.offlineLimit;
  if (id === 'atm-overdraft' && !(sameAtm && network.overdraftPenalty === overdraftPenalty)) {
    return 'The ATM tour needs ATM1 with the default offline limit and penalty.';
  }
  return null;
}
