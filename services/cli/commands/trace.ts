import type { Command } from 'commander';
import type { QueuePosition, TimelineView } from '../../../shared/api/timeline.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { describeTransfer } from '../output/outcome.ts';
import { printResult } from '../output/print.ts';
import { table } from '../output/table.ts';
import { colour, formatDuration, terminalSafe } from '../output/text.ts';

export function registerTrace(program: Command): void {
  clientCommand(program, 'trace')
    .description('show each local transaction that a transfer went through')
    .argument('<id>', "the transfer's id, which is its key")
    .action(async (id: string, options: ConnectOptions) => {
      printResult(options, await connect(options).timeline(id), describeTimeline);
    });
}

function describeTimeline({ transfer, steps, waiting, unreachable }: TimelineView): string {
  const startMs = Date.parse(steps[0]?.at ?? '');
  const place = ({ queue, seq }: QueuePosition): string => `${queue} #${seq}`;
  const rows = steps.map(({ at, node, processed, description, enqueued }) => [
    at,
    formatDuration(Date.parse(at) - startMs),
    node,
    processed ? place(processed) : '',
    enqueued.map((sent) => `${place(sent)} ${sent.kind}`).join(', '),
    description,
  ]);
  const notes = [
    ...waiting.map((sent) => `Waiting for ${sent.node} to process ${place(sent)} (${sent.kind}).`),
    ...unreachable.map((node) => `The database of ${node} is down, so its part may be missing.`),
  ];
  return [
    describeTransfer(transfer),
    '',
    table(
      ['Time', 'After', 'Node', 'Processed', 'Enqueued', 'Did'],
      rows.map((row) => row.map(terminalSafe)),
    ),
    ...notes.map((note) => colour.yellow(terminalSafe(note))),
  ].join('\n');
}
