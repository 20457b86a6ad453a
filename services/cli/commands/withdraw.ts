import type { Command } from 'commander';
import type { WithdrawalView } from '../../../shared/api/withdrawals.ts';
import { parseTypedAmount } from '../../../shared/input/typed-amount.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { failUnless } from '../exit-status.ts';
import { keyOption, withKey } from '../keyed-request.ts';
import { replayNote } from '../output/outcome.ts';
import { printResult } from '../output/print.ts';
import { colour, terminalSafe } from '../output/text.ts';

export function registerWithdraw(program: Command): void {
  clientCommand(program, 'withdraw')
    .description('take cash from an ATM')
    .argument('<atm>')
    .argument('<account>')
    .argument('<amount>', "such as 20, 20.50 or '$20'")
    .addOption(keyOption())
    .action(async (atm: string, account: string, typedAmount: string, options: ConnectOptions & { key?: string }) => {
      const amount = formatCents(parseTypedAmount(typedAmount));
      const client = connect(options);
      const outcome = await withKey(options.key, (id) => client.withdraw({ id, atm, account, amount }));
      printResult(options, outcome, () => describeWithdrawal(atm, outcome) + replayNote(outcome.replayed));
      failUnless(outcome.status === 'dispensed');
    });
}

function describeWithdrawal(atm: string, { id, status, reason, mode, account, amount }: WithdrawalView): string {
  const verdict = (status === 'dispensed' ? colour.green : colour.red)(status) + (reason ? ` (${reason})` : '');
  return `${terminalSafe(id)} ${verdict}: ${terminalSafe(`${amount} from ${account} at ${atm}, ${mode} mode`)}`;
}
