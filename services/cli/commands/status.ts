import type { Command } from 'commander';
import type { NodeState, QueueState, StateView } from '../../../shared/api/state.ts';
import { describeRemedy } from '../../../shared/model/faults.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { describeHalts } from '../output/halts.ts';
import { printResult } from '../output/print.ts';
import { table } from '../output/table.ts';
import { colour, formatDuration, terminalSafe } from '../output/text.ts';

export function registerStatus(program: Command): void {
  clientCommand(program, 'status')
    .description('show the nodes, the broker and every queue')
    .action(async (options: ConnectOptions) => printResult(options, await connect(options).state(), describeState));
}

function describeState({ nodes, broker, queues, remedies = [] }: StateView): string {
  const kinds = { clearing: 'clearing bank', bank: 'bank', atm: 'ATM' };
  return [
    table(
      ['Node', 'Kind', 'State', 'PID', 'Restarts', 'URL', 'Notes'],
      nodes.map((node) => [
        terminalSafe(node.id),
        kinds[node.kind],
        node.up ? colour.green('up') : colour.red(node.state),
        String(node.pid ?? ''),
        node.restarts,
        terminalSafe(node.url),
        nodeNotes(node),
      ]),
    ),
    `Broker: ${broker.up && !broker.trouble ? colour.green('up') : `${colour.red(terminalSafe(broker.trouble ?? 'down'))}. Transfers are accepted, and settle when it is back.`}`,
    table(
      ['Queue', 'From', 'To', 'Head', 'NQ', 'Backlog', 'Skipped', 'Notes'],
      queues.map((queue) => [
        ...[queue.name, queue.from, queue.to].map(terminalSafe),
        queue.head,
        queue.nq,
        queue.backlog,
        queue.skipped,
        (queue.halted ? colour.red : colour.yellow)(queueNotes(queue)),
      ]),
    ),
    ...describeHalts(queues),
    ...remedies.map((remedy) => colour.red(terminalSafe(describeRemedy(remedy)))),
  ].join('\n\n');
}

function nodeNotes({ mode, cut, database, crashAt }: NodeState): string {
  const notes = joinNotes([
    mode !== undefined && `${mode} mode`,
    cut && 'cut off',
    !database.up && 'database down',
    ...crashAt.map((point) => `crashes at ${point}`),
  ]);
  return notes === 'normal mode' ? notes : colour.yellow(notes);
}

function queueNotes({ halted, backlogAgeMs, misdeliveries }: QueueState): string {
  return joinNotes([
    halted !== false && 'halted',
    backlogAgeMs >= 1_000 && `waiting for ${formatDuration(backlogAgeMs)}`,
    ...Object.entries(misdeliveries).map(([type, rate]) => rate > 0 && `${type} ${Number((rate * 100).toFixed(2))}%`),
  ]);
}

function joinNotes(notes: readonly (string | false)[]): string {
  return terminalSafe(notes.filter(Boolean).join(', '));
}
