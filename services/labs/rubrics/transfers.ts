import type { Cents } from '../../../shared/model/money.ts';
import { type Call, transfer } from '../../../shared/sim/calls.ts';
import type { Scheduler } from '../../../shared/sim/scheduler.ts';
import type { Criterion } from './criterion.ts';
import { oneByOne } from './stories.ts';

export const ten = transfer('t1', 'A1', 'A2', 10_00n);
export const five = transfer('t2', 'A1', 'A2', 5_00n);
export const carolPays = (id: string, amount: Cents): Call => transfer(id, 'carol', 'dave', amount);

// With the other party at the clearing bank there is one queue, and far less to explore.
export const debits = [transfer('t1', 'A1', 'bob', 10_00n), transfer('t2', 'A1', 'bob', 5_00n)];
export const oneDebit = debits.slice(0, 1);
export const oneCredit = [transfer('t1', 'frank', 'A2', 10_00n)];

/** Both ways, and with two that differ only in their keys. */
export function fewTransfers(amount: () => Cents): Call[] {
  const twice = amount();
  return [
    transfer('t1', 'A1', 'A2', twice),
    transfer('t2', 'A1', 'A2', twice),
    transfer('t3', 'A2', 'A1', amount()),
    transfer('t4', 'A1', 'A2', amount()),
  ];
}

/** The broker is wiped while the credit of a transfer waits there for B. */
export function loseFirstCredit(scheduler: Scheduler): void {
  scheduler.apply({ type: 'cut', node: 'B' });
  scheduler.call(ten);
  scheduler.runFor(50);
  scheduler.apply({ type: 'wipe-broker' });
}

/** Every lab's first criterion must pass before any other counts. So doing nothing scores nothing. */
export const transfersSettle: Criterion = {
  name: 'Transfers settle when nothing fails',
  points: 10,
  ignores: ['conservation', 'status'],
  stories: [oneByOne(ten), oneByOne(...fewTransfers(() => 10_00n))],
  storms: { calls: fewTransfers, faults: [] },
};
