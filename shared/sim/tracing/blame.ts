import type { Violation } from '../../model/guarantees.ts';
import type { Snapshot, TraceStep } from '../../report/trace.ts';

/**
 * The index of the step at which a run went wrong, which may be long before a check could tell. `caughtAt` is the step
 * that a check caught in the act, or -1 if the violation showed only once the run was over.
 */
export function blame(steps: readonly TraceStep[], { property, surplusMessage }: Violation, caughtAt: number): number {
  const firstCommit = (from: number): number => steps.findIndex(({ kind }, at) => at >= from && kind === 'commit');
  if (surplusMessage) {
    const { from, to, seq } = surplusMessage;
    return firstCommit(steps.findIndex(({ state }) => (queueIn(state, from, to)?.head ?? 0) >= seq));
  }
  if (caughtAt >= 0) return caughtAt;

  const unbalancedFrom = steps.findLastIndex(({ state }) => isBalanced(state)) + 1;
  if (unbalancedFrom < steps.length) return firstCommit(unbalancedFrom);

  // The totals are right, so some work was left undone. The step to blame is the last fault, or else the step at which
  // the work was handed over.
  const lastFault = steps.findLastIndex(({ kind }) => kind === 'fault');
  if (lastFault >= 0 && (property === 'progress' || property === 'exactly-once')) return lastFault;
  const stuck = steps.at(-1)?.state.queues.find(({ nq, head }) => nq < head);
  if (!stuck) return -1;
  const { from, to, nq } = stuck;
  const ignored = steps.findLastIndex(({ kind, node, peer }) => kind === 'deliver' && node === to && peer === from);
  const isIgnored = queueIn(steps[ignored]?.state, from, to)?.nq === nq;
  return isIgnored ? steps.findIndex(({ text }) => text === steps[ignored]?.text) : -1;
}

function queueIn(state: Snapshot | undefined, from: string, to: string): Snapshot['queues'][number] | undefined {
  return state?.queues.find((queue) => queue.from === from && queue.to === to);
}

function isBalanced({ totals: { balances, unprocessed, opening } }: Snapshot): boolean {
  const cents = (amount: string): bigint => BigInt(amount.replace('.', ''));
  return cents(balances) + cents(unprocessed) === cents(opening);
}
