import type { Command } from 'commander';
import { parseTypedAmount } from '../../../shared/input/typed-amount.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { failUnless } from '../exit-status.ts';
import { keyOption, withKey } from '../keyed-request.ts';
import { describeWithdrawal, replayNote } from '../output/outcome.ts';
import { printResult } from '../output/print.ts';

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
      printResult(options, outcome, () => describeWithdrawal({ atm, ...outcome }) + replayNote(outcome.replayed));
      failUnless(outcome.status === 'dispensed');
    });
}
