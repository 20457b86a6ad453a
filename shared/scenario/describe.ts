import type { Fault } from '../model/faults.ts';
import { formatCents } from '../model/money.ts';
import { percent } from '../report/wording.ts';
import type { Action } from './scenario.ts';

export function describeFault(fault: Fault): string {
  if (fault.type === 'wipe-broker') return 'wipe the broker';
  if (fault.type === 'crash-at') return `crash ${fault.node} at ${fault.point}`;
  if ('node' in fault) return `${fault.type} ${fault.node}`;
  return `${fault.type} ${percent(fault.rate)} of the jobs on ${fault.queue}`;
}

export function describeAction(action: Action): string {
  switch (action.type) {
    case 'transfer': {
      const { id, from, to, amount } = action.request;
      return `transfer ${formatCents(amount)} from ${from} to ${to} as ${id}`;
    }
    case 'withdraw': {
      const { id, account, amount } = action.request;
      return `withdraw ${formatCents(amount)} from ${account} at ${action.atm} as ${id}`;
    }
    case 'open':
      return `open ${action.account.id} at ${action.account.bank} with ${formatCents(action.account.balance)}`;
    case 'close':
      return `close ${action.account}`;
    case 'fault':
      return describeFault(action.fault);
    case 'wait':
      return `wait ${action.seconds} s`;
    default:
      return action.type;
  }
}
