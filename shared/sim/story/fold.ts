import type { Violation } from '../properties.ts';
import type { TraceStep } from '../trace.ts';
import { blame } from './blame.ts';

/** A step as the narrator tells it, before the story is cut down to what matters. */
export interface ToldStep extends TraceStep {
  /** It only carries receipts, or passes on what an ATM and a bank say to each other. */
  readonly routine?: 'receipts' | 'forwarding' | undefined;
}

const shortStorySteps = 12;

/** What a story that is too long does without, one kind after another. */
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

/** Tells the same step, over and over, once. */
function withoutRepeats(steps: readonly ToldStep[]): ToldStep[] {
  const folded: ToldStep[] = [];
  let times = 1;
  for (const [at, step] of steps.entries()) {
    if (!step.violates && steps[at + 1]?.text === step.text) {
      times++;
      continue;
    }
    const repeated = { label: `${step.label} (${times} times)`, text: `${step.text} This happens ${times} times.` };
    folded.push(times > 1 ? { ...step, ...repeated } : step);
    times = 1;
  }
  return folded;
}
