import type { Command } from 'commander';
import type { QueuePosition, TimelineView, WithdrawalTimelineView } from '../../../shared/api/timeline.ts';
import type { Client } from '../../../shared/client/client.ts';
import { ApiError } from '../../../shared/client/errors.ts';
import { limits } from '../../../shared/model/limits.ts';
import { type ConnectOptions, clientCommand, connect } from '../connect.ts';
import { describeTransfer, describeWithdrawal } from '../output/outcome.ts';
import { printResult } from '../output/print.ts';
import { table } from '../output/table.ts';
import { colour, formatDuration, terminalSafe } from '../output/text.ts';

type Timeline = TimelineView | WithdrawalTimelineView;

export function registerTrace(program: Command): void {
  clientCommand(program, 'trace')
    .description('show each local transaction that a transfer or a withdrawal went through')
    .argument('<key>', "a transfer's or a withdrawal's key, or ATM/key")
    .action(async (key: string, options: ConnectOptions) => {
      printResult(options, await findTimeline(connect(options), key), describeTimeline);
    });
}

async function findTimeline(client: Client, key: string): Promise<Timeline> {
  try {
    if (key.length <= limits.maxKeyLength) return await client.timeline(key);
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 404) throw error;
  }
  return client.withdrawalTimeline(key).catch((error) => {
    if (!(error instanceof ApiError) || error.status !== 404) throw error;
    const detail = `There is no transfer ${key}, and no withdrawal with that key.`;
    throw new ApiError({ title: 'Not Found', status: 404, code: 'unknown-transfer', detail });
  });
}

function describeTimeline(timeline: Timeline): string {
  const { steps, waiting, unreachable } = timeline;
  const startMs = Date.parse(steps[0]?.at ?? '');
  const place = ({ queue, seq }: QueuePosition): string => `${queue} #${seq}`;
  const rows = steps.map(({ at, node, processed, alsoProcessed = [], description, enqueued }) => [
    at,
    formatDuration(Date.parse(at) - startMs),
    node,
    processed ? [processed, ...alsoProcessed].map(place).join(', ') : '',
    enqueued.map((sent) => `${place(sent)} ${sent.kind}`).join(', '),
    description,
  ]);
  const notes = [
    ...waiting.map((sent) => `Waiting for ${sent.node} to process ${place(sent)} (${sent.kind}).`),
    ...unreachable.map((node) => `The database of ${node} is down, so its part may be missing.`),
  ];
  return [
    'transfer' in timeline ? describeTransfer(timeline.transfer) : describeWithdrawal(timeline.withdrawal),
    '',
    table(
      ['Time', 'After', 'Node', 'Processed', 'Enqueued', 'Did'],
      rows.map((row) => row.map(terminalSafe)),
    ),
    ...notes.map((note) => colour.yellow(terminalSafe(note))),
  ].join('\n');
}
