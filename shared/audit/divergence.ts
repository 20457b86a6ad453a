import type { Findings } from './findings.ts';
import { type Read, read } from './reading.ts';
import type { Sample } from './sample.ts';

/**
 * A receiver's NQ must name a message that its sender still has. The outbox is read after the sample,
 * so a receiver that was merely sampled later than its sender passes.
 */
export function checkDivergence(sample: Sample, findings: Findings): Read[] {
  return sample.queues
    .filter(({ nq }) => nq > 0)
    .map(({ name, from, to, nq, head, token }) =>
      read({
        node: from,
        rows: 0,
        fetch: (source) => source.token(to, nq),
        take(sendersToken) {
          if (sendersToken === token) return;
          const found =
            sendersToken === null
              ? `${to} has processed message ${nq}, but the outbox of ${from} ${nq > head ? `ends at ${head}` : 'lacks it'}`
              : `${to} has processed a different message ${nq} from the one in the outbox of ${from}`;
          const cause = `The database of ${from} has lost commits, as after a restore from an old backup.`;
          findings.add({
            kind: 'diverged',
            node: from,
            queue: name,
            message: `${name} has diverged: ${found}. ${cause}`,
          });
        },
      }),
    );
}
