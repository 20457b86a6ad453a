import { describeHalt } from '../model/halts.ts';
import type { Network } from '../model/network.ts';
import type { AuditViolation, Findings } from './findings.ts';
import { type Reading, read } from './reading.ts';
import type { Sample, SampledQueue } from './sample.ts';

/**
 * Checks that the last message that each receiver processed (number `nq`) is still in its sender's outbox. If it is
 * not, the sender has lost commits. The outbox is read after the snapshots in `sample`, so a receiver whose snapshot is
 * merely newer passes. Returns a sample for the other checks, in which no `nq` points at a message that is gone.
 */
export function* checkDivergence(sample: Sample, findings: Findings): Reading<Sample> {
  const diverged = new Set<string>();
  yield sample.queues
    .filter(({ nq }) => nq > 0)
    .map((queue) =>
      read({
        node: queue.from,
        rows: 0,
        fetch: (source) => source.token(queue.to, queue.nq),
        take(sendersToken) {
          if (sendersToken === queue.token) return;
          diverged.add(queue.name);
          findings.add(violationOf(sample.network, queue, sendersToken));
        },
      }),
    );
  return sample.withNqsWithinHeads(diverged);
}

function violationOf(network: Network, queue: SampledQueue, sendersToken: string | null): AuditViolation {
  const { name, from, to, nq, head } = queue;
  const found =
    sendersToken === null
      ? `${to} has processed message ${nq}, but the outbox of ${from} ${nq > head ? `ends at ${head}` : 'lacks it'}`
      : `${to} has processed a different message ${nq} from the one in the outbox of ${from}`;
  const reason = `The database of ${from} has lost commits, as after a restore from an old backup.`;
  const cause = describeHalt(network, { reason, lostBy: from });
  return { kind: 'diverged', node: from, queue: name, message: `${name} has diverged: ${found}. ${cause}` };
}
