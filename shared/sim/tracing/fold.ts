import type { Violation } from '../../model/guarantees.ts';
import type { TraceStep } from '../../report/trace.ts';
import { blame } from './blame.ts';
import type { ToldStep } from './narrator.ts';

const shortStorySteps = 12;
const longestRunTold = 4;
const mostLoggedPerStep = 10;

/** The kinds of step to drop from a trace that is too long, in the order in which they are dropped. */
const dispensable: readonly ((step: ToldStep) => boolean)[] = [
  ({ kind }) => kind === 'send',
  ({ kind }) => kind === 'reply',
  ({ kind }) => kind === 'deliver',
  ({ kind, node }) => kind === 'repair' && node !== null,
];

export function unfolded(steps: readonly ToldStep[]): TraceStep[] {
  return steps.map(({ routine: _routine, by, ...step }) => ({
    ...step,
    ...(step.line && { text: `${step.text} (${by ? `${by}, ` : ''}line ${step.line})` }),
    ...(step.logged && { logged: step.logged.slice(0, mostLoggedPerStep) }),
  }));
}

/** Marks the step at which the run went wrong, and leaves out what does not help to see why. */
export function fold(told: readonly ToldStep[], violation: Violation, caughtAt: number): TraceStep[] {
  const blamed = blame(told, violation, caughtAt);
  const matters = ({ routine, kind, line }: ToldStep, at: number): boolean => {
    // Steps that only carry receipts (reports of messages processed) matter only for a wrong status, which they decide.
    if (routine) return routine === 'receipts' && violation.property === 'status';
    return at < blamed || blamed < 0 || caughtAt >= 0 || line !== undefined || (kind !== 'send' && kind !== 'deliver');
  };
  let steps = keeping(
    blamed < 0 ? told : told.with(blamed, { ...(told[blamed] as ToldStep), violates: true }),
    matters,
  );
  if (violation.property === 'progress') steps = withoutCycles(steps);
  // A student needs to see which message led to each of their own steps.
  const studentsNodes = new Set(steps.flatMap(({ line, node }) => (line ? [node] : [])));
  const concernsStudent = ({ line, kind, node }: ToldStep): boolean =>
    line !== undefined || (kind === 'deliver' && studentsNodes.has(node));
  for (const isDispensable of dispensable) {
    if (withoutRepeats(steps).length <= shortStorySteps) break;
    steps = keeping(steps, (step) => concernsStudent(step) || !isDispensable(step));
  }
  return unfolded(withoutRepeats(steps));
}

/** Filters the steps, but always keeps the one to blame. A dropped step's log lines move to the step before it. */
function keeping(steps: readonly ToldStep[], isKept: (step: ToldStep, at: number) => boolean): ToldStep[] {
  const kept: ToldStep[] = [];
  for (const [at, step] of steps.entries()) {
    const last = kept.at(-1);
    if (step.violates || isKept(step, at)) kept.push(step);
    else if (last && step.logged) kept[kept.length - 1] = { ...last, logged: [...(last.logged ?? []), ...step.logged] };
  }
  return kept;
}

/** Shortens a run that loops for ever: after the blamed step and the last fault, each distinct step is shown once. */
function withoutCycles(steps: readonly ToldStep[]): ToldStep[] {
  const from = steps.findLastIndex(({ violates, kind }) => violates || kind === 'fault');
  const seen = new Set<string>();
  const isNew = ({ text }: ToldStep): boolean => seen.size < seen.add(text.replace(/\d+/g, '')).size;
  const kept = steps.filter((step, at) => at <= from || isNew(step));
  const last = kept.at(-1);
  if (!last || steps.length - kept.length <= shortStorySteps) return [...steps];
  const text = 'Steps like these then repeat, until the run is stopped.';
  return [...kept, { kind: 'note', node: last.node, label: 'and so on', text, state: last.state }];
}

/** Shortens a long series of steps of one kind at one node to its first and last step. */
function withoutRepeats(steps: readonly ToldStep[]): ToldStep[] {
  const runs: ToldStep[][] = [];
  for (const step of steps) {
    const previous = runs.at(-1)?.at(-1);
    if (previous?.kind === step.kind && previous.node === step.node && !previous.violates) runs.at(-1)?.push(step);
    else runs.push([step]);
  }
  return runs.flatMap((run) => {
    if (run.length <= longestRunTold * (run[0]?.line ? 2 : 1)) return run;
    const [first, last] = [run[0], run.at(-1)] as [ToldStep, ToldStep];
    const more = run.length - 2;
    const text = `(${more} similar steps are left out.) ${last.text}`;
    return [first, { ...last, label: `(${more} more) ${last.label}`, text }];
  });
}
