import type { Violation } from '../../model/guarantees.ts';
import type { Committed, MessageView } from '../../report/events.ts';
import type { Snapshot } from '../../report/trace.ts';
import type { ToldStep } from './narrator.ts';

/**
 * The index of the step at which a run went wrong, which may be long before a check could tell. `caughtAt` is the step
 * that a check caught in the act, or -1 if the violation showed only once the run was over.
 */
export function blame(steps: readonly ToldStep[], violation: Violation, caughtAt: number): number {
  const isStudents = (step: ToldStep | undefined): boolean => step?.line !== undefined;
  if (!steps.some(isStudents)) return blameAnyStep(steps, violation, caughtAt);

  // In a lab all other code is right, so the step to blame is one that the student's code took.
  const { property, withdrawal } = violation;
  const lastOwn = (through: number, suits = (_step: ToldStep): boolean => true): number =>
    steps.findLastIndex((step, at) => at <= through && isStudents(step) && suits(step));
  const caught = steps[caughtAt];
  if (caught?.by && (property === 'offline-limit' || property === 'refusals')) {
    // The wrong decision used a total that another of the student's functions keeps, so blame that one's last step.
    const earlier = lastOwn(caughtAt, ({ node, by }) => node === caught.node && by !== caught.by);
    if (earlier >= 0) return earlier;
  }
  if (withdrawal && !caught)
    return lastOwn(steps.length, (step) => commitIn(step).withdrawals.some(({ id }) => id === withdrawal));
  const looping = property === 'progress' || property === 'status' ? firstSentAgain(steps) : -1;
  if (isStudents(steps[looping])) return looping;
  if (property === 'progress') {
    // The student's code left something undone when it last ran, and perhaps in the same way many times before.
    const last = lastOwn(steps.length);
    const lastFault = steps.findLastIndex(({ kind }, at) => kind === 'fault' && at < last);
    return steps.findIndex(({ text }, at) => at > lastFault && text === steps[last]?.text);
  }
  const blamed = blameAnyStep(steps, violation, isStudents(caught) ? caughtAt : -1);
  if (isStudents(steps[blamed])) return blamed;
  const through = blamed < 0 ? steps.length : blamed;
  const own = [lastOwn(through, ({ kind }) => kind === 'commit'), lastOwn(through), lastOwn(steps.length)];
  return own.find((at) => at >= 0) ?? -1;
}

/** The first step to enqueue the same message more often than there are transfers, as when one goes round for ever. */
function firstSentAgain(steps: readonly ToldStep[]): number {
  const most = Math.max(1, steps.flatMap((step) => commitIn(step).transfers).length);
  const counts = new Map<string, number>();
  const isTooOften = ({ kind, text }: MessageView): boolean => {
    counts.set(text, (counts.get(text) ?? 0) + 1);
    return kind !== 'receipt' && (counts.get(text) as number) > most;
  };
  return steps.findIndex((step) => commitIn(step).enqueued.some(({ messages }) => messages.some(isTooOften)));
}

function commitIn({ events = [] }: ToldStep): Pick<Committed, 'transfers' | 'withdrawals' | 'enqueued'> {
  return events.find((event) => event.type === 'committed') ?? { transfers: [], withdrawals: [], enqueued: [] };
}

function blameAnyStep(steps: readonly ToldStep[], { property, surplusMessage }: Violation, caughtAt: number): number {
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
