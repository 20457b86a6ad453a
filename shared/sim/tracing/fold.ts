import type { Violation } from '../../model/guarantees.ts';
import type { TraceStep } from '../../report/trace.ts';
import { blame } from './blame.ts';

/** A step as the narrator tells it, before the trace is cut down to what matters. */
export interface ToldStep extends TraceStep {
  /** It only carries receipts, or passes on what an ATM and a bank say to each other. */
  readonly routine?: 'receipts' | 'forwarding' | undefined;
}

const shortStorySteps = 12;
const longestRunTold = 4;

/** What a trace that is too long does without, one kind after another. */
const dispensable: readonly ((step: ToldStep) => boolean)[] = [
  ({ kind }) => kind === 'send',
  ({ kind }) => kind === 'reply',
  ({ kind }) => kind === 'deliver',
  ({ kind, node }) => kind === 'repair' && node !== null,
];

export function unfolded(steps: readonly ToldStep[]): TraceStep[] {
  return steps.map(({ routine: _routine, ...step }) => step);
}

/** Marks the step at which the run went wrong, and leaves out what does not help to see why. */
export function fold(told: readonly ToldStep[], violation: Violation, caughtAt: number): TraceStep[] {
  const blamed = blame(told, violation, caughtAt);
  const matters = ({ routine, kind }: ToldStep, at: number): boolean => {
    // A status is derived from receipts.
    if (routine) return routine === 'receipts' && violation.property === 'status';
    return at < blamed || blamed < 0 || caughtAt >= 0 || kind === 'commit' || kind === 'fault';
  };
  let steps = told.flatMap((step, at): ToldStep[] => {
    if (at === blamed) return [{ ...step, violates: true }];
    return matters(step, at) ? [step] : [];
  });
  for (const isDispensable of dispensable) {
    if (withoutRepeats(steps).length <= shortStorySteps) break;
    steps = steps.filter((step) => step.violates || !isDispensable(step));
  }
  return unfolded(withoutRepeats(steps));
}

/** Of many steps in a row that are of one kind and at one node, tells the first and the last. */
function withoutRepeats(steps: readonly ToldStep[]): ToldStep[] {
  const runs: ToldStep[][] = [];
  for (const step of steps) {
    const previous = runs.at(-1)?.at(-1);
    if (previous?.kind === step.kind && previous.node === step.node && !previous.violates) runs.at(-1)?.push(step);
    else runs.push([step]);
  }
  return runs.flatMap((run) => {
    if (run.length <= longestRunTold) return run;
    const [first, last] = [run[0], run.at(-1)] as [ToldStep, ToldStep];
    const more = `${run.length - 2} more ${last.kind === 'deliver' ? 'deliveries' : last.kind === 'reply' ? 'replies' : `${last.kind}s`}`;
    return [first, { ...last, label: `(${more}) ${last.label}`, text: `After ${more} there: ${last.text}` }];
  });
}
