import type { Message } from '../model/messages.ts';
import { type NodeId, nodesOf } from '../model/network.ts';
import type { Entry } from '../model/records.ts';
import type { AuditViolation, Findings } from './findings.ts';
import { pages, type Read, read } from './reading.ts';
import type { Sample, SampledQueue } from './sample.ts';
import type { Acceptance } from './source.ts';

/**
 * A check that is shown every transfer, ledger entry and message written between two samples (snapshots of all the
 * nodes). Each bank's entries, and each queue's messages, arrive in order.
 */
export interface Witness {
  accepted?(transfer: Acceptance): void;
  posted?(node: NodeId, entry: Entry): void;
  sent?(node: NodeId, message: Message, seq: number): void;
  processed?(node: NodeId, message: Message, seq: number): void;
}

/** The reads that show each check all rows written between `start` and `end`, and report gaps in their numbering. */
export function replay(start: Sample, end: Sample, witnesses: readonly Witness[], findings: Findings): Read[] {
  const { clearing } = end.network;
  const transfers = pages(start.of(clearing).transferCount, end.of(clearing).transferCount, (after, through) =>
    read({
      node: clearing,
      rows: through - after,
      fetch: (source) => source.transfers(after, through),
      take(page) {
        checkGaps(page.map(positionOf), after, through, findings, { node: clearing }, 'transfers');
        for (const witness of witnesses) for (const transfer of page) witness.accepted?.(transfer);
      },
    }),
  );
  const entries = nodesOf(end.network).flatMap((node) =>
    pages(start.of(node).entryCount, end.of(node).entryCount, (after, through) =>
      read({
        node,
        rows: through - after,
        fetch: (source) => source.entries(after, through),
        take(page) {
          checkGaps(page.map(positionOf), after, through, findings, { node }, 'entries');
          for (const witness of witnesses) for (const entry of page) witness.posted?.(node, entry);
        },
      }),
    ),
  );
  const messages = end.queues.flatMap((queue) => replayQueue(start.queue(queue), queue, witnesses, findings));
  return [...transfers, ...messages, ...entries];
}

function replayQueue(
  start: SampledQueue,
  end: SampledQueue,
  witnesses: readonly Witness[],
  findings: Findings,
): Read[] {
  const { name, from, to } = end;
  const readPage = (after: number, through: number): Read =>
    read({
      node: from,
      rows: through - after,
      fetch: (source) => source.outbox(to, after, through),
      take(page) {
        // `head` is the sender's last message number. If the receiver is past it, `checkDivergence` reports that, so
        // the missing numbers are not also reported as a gap.
        const numbers = page.map(({ seq }) => seq);
        checkGaps(
          numbers,
          after,
          Math.min(through, end.head),
          findings,
          { node: from, queue: name },
          `messages in ${name}`,
        );
        for (const witness of witnesses) {
          for (const { seq, message } of page) {
            if (seq > start.head && seq <= end.head) witness.sent?.(from, message, seq);
            if (seq > start.nq && seq <= end.nq) witness.processed?.(to, message, seq);
          }
        }
      },
    });
  // The processed messages and the sent messages mostly overlap, and that part is read only once.
  const firstEnd = Math.min(end.nq, end.head);
  return [
    ...pages(Math.min(start.nq, start.head), firstEnd, readPage),
    ...pages(Math.max(firstEnd, start.nq, start.head), Math.max(end.nq, end.head), readPage),
  ];
}

function positionOf({ position }: Entry | Acceptance): number {
  return position;
}

function checkGaps(
  numbers: readonly number[],
  after: number,
  through: number,
  findings: Findings,
  place: Pick<AuditViolation, 'node' | 'queue'>,
  what: string,
): void {
  const report = (fault: string): void =>
    findings.add({ kind: 'gap', ...place, message: `Among the ${what} at ${place.node}, ${fault}.` });
  if (through <= after) return;
  let last = after;
  for (const number of [...numbers.filter((one) => one <= through), through + 1]) {
    if (number === last) report(`number ${number} stands twice`);
    else if (number === last + 2) report(`number ${last + 1} is missing`);
    else if (number > last + 2) report(`numbers ${last + 1} to ${number - 1} are missing`);
    last = number;
  }
}
