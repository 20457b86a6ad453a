import type { AccountView } from '../../../shared/api/accounts.ts';
import type { WithdrawalTimelineView } from '../../../shared/api/timeline.ts';
import type { TransferView } from '../../../shared/api/transfers.ts';
import { colour, terminalSafe } from './text.ts';

const colours = {
  pending: colour.yellow,
  settled: colour.green,
  refused: colour.red,
  returned: colour.red,
  asking: colour.yellow,
  dispensed: colour.green,
  declined: colour.red,
};

export function describeTransfer({ id, status, reason, route, from, to, amount, memo }: TransferView): string {
  const details = `${amount} from ${from} to ${to}, ${route} route${memo ? `, memo "${memo}"` : ''}`;
  return `${terminalSafe(id)} ${colours[status](status)}${reason ? ` (${reason})` : ''}: ${terminalSafe(details)}`;
}

export function describeWithdrawal(withdrawal: WithdrawalTimelineView['withdrawal']): string {
  const { id, atm, status, reason, mode, account, amount } = withdrawal;
  const verdict = colours[status](status) + (reason ? ` (${reason})` : '');
  return `${terminalSafe(id)} ${verdict}: ${terminalSafe(`${amount} from ${account} at ${atm}, ${mode} mode`)}`;
}

export function describeAccount({ id, bank, balance, overdraft, closed }: AccountView): string {
  const traits = [overdraft ? 'overdraft allowed' : 'no overdraft', closed ? 'closed' : 'open'].join(', ');
  return terminalSafe(`${id} at ${bank}: ${balance} (${traits})`);
}

export function replayNote(replayed: boolean): string {
  return replayed ? '\nThis key had been used for the same request, so nothing was done again.' : '';
}
