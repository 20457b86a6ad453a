import { type Command, Option } from 'commander';
import { parseTypedAmount } from '../../../shared/input/typed-amount.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { failUnless } from '../exit-status.ts';
import { keyOption, withKey } from '../keyed-request.ts';
import { seconds } from '../options.ts';
import { describeTransfer, replayNote } from '../output/outcome.ts';
import { printNote, printResult } from '../output/print.ts';

interface TransferOptions extends ConnectOptions {
  readonly key?: string;
  readonly route?: 'direct' | 'holding';
  readonly memo?: string;
  readonly wait: number | false;
}

export function registerTransfer(program: Command): void {
  clientCommand(program, 'transfer')
    .description('send money and wait for the outcome')
    .argument('<from>', "the payer's account")
    .argument('<to>', "the payee's account")
    .argument('<amount>', "such as 10, 10.50, '$10' or 1,000.00")
    .addOption(keyOption())
    .addOption(
      new Option('--route <route>', 'default: direct if the payer has an overdraft').choices(['direct', 'holding']),
    )
    .option('--memo <text>', 'a note to keep with the transfer')
    .option('--wait <seconds>', 'how long to wait for the outcome', seconds, 30)
    .option('--no-wait', 'return as soon as the transfer is accepted')
    .action(transfer);
}

async function transfer(from: string, to: string, typedAmount: string, options: TransferOptions): Promise<void> {
  const { route, memo, wait } = options;
  const amount = formatCents(parseTypedAmount(typedAmount));
  const client = connect(options);
  const outcome = await withKey(options.key, async (id) => {
    const accepted = await client.transfer({ id, from, to, amount, route, memo });
    if (!wait || accepted.status !== 'pending') return accepted;
    return { ...(await client.getTransfer(id, { waitSeconds: wait })), replayed: accepted.replayed };
  });
  printResult(options, outcome, () => describeTransfer(outcome) + replayNote(outcome.replayed));
  if (wait && outcome.status === 'pending') {
    printNote(`Still on its way after ${wait} s. It was accepted, and "queuebank trace" shows where it waits.`);
  }
  failUnless(outcome.status === 'settled' || (outcome.status === 'pending' && !wait));
}
