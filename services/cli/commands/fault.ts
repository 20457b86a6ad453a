import type { Command } from 'commander';
import { noSuch, quote } from '../../../shared/api/suggest.ts';
import { crashPoints } from '../../../shared/model/crash-points.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import { Refusal } from '../../../shared/model/refusal.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { printNote, printResult } from '../output/print.ts';
import { terminalSafe } from '../output/text.ts';

type Field = 'node' | 'point' | 'queue' | 'rate';

const faults: Record<Fault['type'], { readonly fields: readonly Field[]; readonly effect: string }> = {
  kill: { fields: ['node'], effect: 'SIGKILL; the supervisor restarts it' },
  stop: { fields: ['node'], effect: 'SIGKILL, and it stays down' },
  start: { fields: ['node'], effect: 'bring a stopped node back' },
  pause: { fields: ['node'], effect: 'freeze it' },
  resume: { fields: ['node'], effect: 'thaw it' },
  'crash-at': { fields: ['node', 'point'], effect: 'SIGKILL the next time it reaches that point' },
  cut: { fields: ['node'], effect: 'cut it off from the broker' },
  heal: { fields: ['node'], effect: 'reconnect it' },
  drop: { fields: ['queue', 'rate'], effect: 'lose that share of jobs' },
  duplicate: { fields: ['queue', 'rate'], effect: 'deliver that share of jobs twice' },
  delay: { fields: ['queue', 'rate'], effect: 'hold back that share of jobs' },
  'wipe-broker': { fields: [], effect: "erase this network's jobs" },
};

const isFaultType = (typed: string): typed is Fault['type'] => Object.hasOwn(faults, typed);
const usageOf = (type: string, fields: readonly Field[]): string => `${type} ${fields.join(' ').toUpperCase()}`.trim();

const help = `
Faults:
${Object.entries(faults)
  .map(([type, { fields, effect }]) => `  ${usageOf(type, fields).padEnd(22)}${effect}`)
  .join('\n')}

A rate is 0 to 1, or a percentage; 0 ends the fault. Quote a queue such as 'A>C'.

Points:
${crashPoints.map((point) => `  ${point}`).join('\n')}`;

export function registerFault(program: Command): void {
  clientCommand(program, 'fault')
    .description('kill, freeze or cut off a node, or make the broker misbehave')
    .argument('<type>', 'one of the faults below')
    .argument('[details...]', 'its node and point, or its queue and rate')
    .addHelpText('after', help)
    .action(async (type: string, details: string[], options: ConnectOptions) => {
      const answer = await connect(options).fault(parseFault(type, details));
      if (answer.warning) printNote(`warning: ${answer.warning}`);
      printResult(options, answer, () => terminalSafe(`In force: ${[type, ...details].join(' ')}`));
    });
}

/** The network checks the names, since only it knows its nodes and queues. */
function parseFault(type: string, details: readonly string[]): Fault {
  if (!isFaultType(type)) throw new Refusal(noSuch('fault', type, Object.keys(faults)));
  const { fields } = faults[type];
  if (details.length !== fields.length) throw new Refusal(`Usage: queuebank fault ${usageOf(type, fields)}`);
  const values = details.map((typed, index) => [fields[index], fields[index] === 'rate' ? parseRate(typed) : typed]);
  return { type, ...Object.fromEntries(values) };
}

function parseRate(typed: string): number {
  const [, digits, percent] = /^(\d+(?:\.\d*)?|\.\d+)(%?)$/.exec(typed) ?? [];
  const rate = Number(digits) / (percent ? 100 : 1);
  if (rate <= 1) return rate;
  throw new Refusal(`The rate ${quote(typed)} must be from 0 to 1, or a percentage such as 50%.`);
}
