import type { BatchItem } from '../../../shared/api/transfers.ts';
import type { Payment } from '../../../shared/model/messages.ts';
import { formatCents } from '../../../shared/model/money.ts';
import type { Route } from '../../../shared/model/records.ts';
import type { Random } from '../../../shared/sim/random.ts';
import { type ChaosCustomer, chaosNetwork, customersWith } from './accounts.ts';
import type { FinalStatus } from './client-books.ts';

/** A transfer to send, and the final status that it must reach. */
export interface CustomerOrder extends Payment {
  readonly route: Route;
  /** The expected status. Undefined if it depends on a balance that only the payer's bank knows. */
  readonly outcome: FinalStatus | undefined;
}

const solvent = customersWith('trusted', 'funded');
const empty = customersWith('empty');
const tight = customersWith('tight');
const closed = customersWith('closed');

export function orderBetween(random: Random, id: string, payer: ChaosCustomer, payee: ChaosCustomer): CustomerOrder {
  const local = payer.bank === chaosNetwork.clearing && payee.bank === chaosNetwork.clearing;
  const route = local ? 'local' : payer.overdraft && random.chance(0.8) ? 'direct' : 'holding';
  const amount = BigInt(random.between(1, 40_00));
  return { id, from: payer.id, to: payee.id, amount, route, outcome: outcomeOf(payer, payee, route) };
}

function outcomeOf(payer: ChaosCustomer, payee: ChaosCustomer, route: Route): FinalStatus | undefined {
  if (payer.role === 'tight') return undefined;
  if (payer.role === 'empty') return 'refused';
  if (payee.role === 'closed') return route === 'local' ? 'refused' : 'returned';
  return 'settled';
}

/** An order whose outcome is known beforehand. A few are refused or returned. */
export function certainOrder(random: Random, id: string): CustomerOrder {
  const payer = random.pick(random.chance(0.02) ? empty : solvent);
  return orderBetween(random, id, payer, another(random, random.chance(0.02) ? closed : solvent, payer));
}

/** A transfer from an account with little money, whose outcome depends on which concurrent transfers come first. */
export function racingOrder(random: Random, id: string): CustomerOrder {
  const payer = random.pick(tight);
  return orderBetween(random, id, payer, another(random, tight, payer));
}

function another(random: Random, customers: readonly ChaosCustomer[], first: ChaosCustomer): ChaosCustomer {
  const picked = random.pick(customers);
  return picked === first ? another(random, customers, first) : picked;
}

export function requestOf({ id, from, to, amount, route }: CustomerOrder): BatchItem {
  return { id, from, to, amount: formatCents(amount), route: route === 'local' ? undefined : route };
}
