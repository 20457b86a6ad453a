import type { Command } from 'commander';
import type { RepairView } from '../../../shared/api/faults.ts';
import { quote } from '../../../shared/api/suggest.ts';
import { faultUsage, readFaultWords, readRate } from '../../../shared/input/fault-words.ts';
import { crashPoints } from '../../../shared/model/crash-points.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import { workAt } from '../../../shared/report/wording.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { failUnless } from '../exit-status.ts';
import { printNote, printResult } from '../output/print.ts';
import { terminalSafe } from '../output/text.ts';

const effects: Record<Fault['type'], string> = {
  kill: 'SIGKILL; the supervisor restarts it',
  stop: 'SIGKILL, and it stays down',
  start: 'bring a stopped node back',
  pause: 'freeze it',
  resume: 'thaw it',
  'crash-at': 'SIGKILL the next time it reaches that point',
  cut: 'cut it off from the broker',
  heal: 'reconnect it',
  drop: 'lose that share of jobs',
  duplicate: 'deliver that share of jobs twice',
  delay: 'hold back that share of jobs',
  'wipe-broker': "erase this network's jobs",
};

const help = `
Faults:
${Object.entries(effects)
  .map(([type, effect]) => `  ${faultUsage(type as Fault['type']).padEnd(24)}${effect}`)
  .join('\n')}

A rate is 0 to 1, or a percentage; 0 ends the fault. Quote a queue such as 'A>C'.
"queuebank repair" ends them all.

Points, and when the node reaches them:
${crashPoints.map((point) => `  ${point.padEnd(24)}${workAt(point)}`).join('\n')}`;

export function registerFault(program: Command): void {
  clientCommand(program, 'fault')
    .description('kill, freeze or cut off a node, or make the broker misbehave')
    .argument('<type>', 'one of the faults below')
    .argument('[details...]', 'its node and point, or its queue and rate')
    .addHelpText('after', help)
    .action(async (type: string, details: string[], options: ConnectOptions) => {
      const answer = await connect(options).fault(parseFault([type, ...details]));
      if (answer.warning) printNote(`warning: ${answer.warning}`);
      printResult(options, answer, () => terminalSafe(`In force: ${[type, ...details].join(' ')}`));
    });

  clientCommand(program, 'repair')
    .description('end every fault, and disarm every crash point')
    .action(async (options: ConnectOptions) => {
      const repair = await connect(options).liftFaults();
      printResult(options, repair, describeRepair);
      failUnless(repair.ok);
    });
}

function describeRepair({ ok, lifted, remaining }: RepairView): string {
  const ended = lifted.map((fault) => `Ended: ${Object.values(fault).join(' ')}`);
  const verdict = lifted.length > 0 ? 'No fault is left.' : 'No fault was in force.';
  return [...ended, ...(ok ? [verdict] : remaining)].map(terminalSafe).join('\n');
}

function parseFault(words: readonly string[]): Fault {
  const reading = readFaultWords(words);
  if ('problem' in reading) {
    const { problem } = reading;
    throw new UsageError(`The fault ${quote(words.join(' '))} ${problem}${problem.endsWith('?') ? '' : '.'}`);
  }
  const { rate, ...fields } = reading.fields;
  return (rate === undefined ? fields : { ...fields, rate: parseRate(rate) }) as Fault;
}

function parseRate(typed: string): number {
  const rate = readRate(typed);
  if (rate !== undefined) return rate;
  throw new UsageError(`The rate ${quote(typed)} must be from 0 to 1, or a percentage such as 50%.`);
}
