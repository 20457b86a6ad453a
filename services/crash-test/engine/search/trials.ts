import type { CheckedCrashTest, CrashFault } from '../../definition/definition.ts';
import type { InjectionPoint } from '../run/injection-point.ts';
import type { Step } from '../run/step-profile.ts';
import { StepCounter, type StepProfile } from '../run/step-profile.ts';
import { producerName } from '../run/worker-processes.ts';

/** A run to be made. */
export interface FaultTrial {
  readonly points: readonly InjectionPoint[];
  /** The step at which its last fault lands. */
  readonly at?: Step;
  /** Its step may rightly never come. */
  readonly optional?: boolean;
}

export interface CountedStep extends Step {
  readonly count: number;
}

export function countSteps(steps: readonly Step[], profile: StepProfile): CountedStep[] {
  const counter = new StepCounter();
  return steps.filter((step) => profile.isStep(step)).map((step) => ({ ...step, count: counter.count(step) }));
}

export interface Planning {
  readonly test: CheckedCrashTest;
  readonly faults: readonly CrashFault[];
  readonly profile: StepProfile;
  /** Also kills between a queue's taking a message and its noting that it has. */
  readonly insideQueue: boolean;
}

/** Each fault at each of these steps where it can matter, after the faults in `earlier`. */
export function trialsAt(
  steps: readonly CountedStep[],
  planning: Planning,
  earlier: readonly InjectionPoint[] = [],
): FaultTrial[] {
  const { test, faults, profile } = planning;
  const last = test.work.length - 1;
  const trials: FaultTrial[] = [];
  const add = (fault: CrashFault, way: InjectionPoint['way'], at: CountedStep, count = at.count): void => {
    const point = { fault, way, item: at.item, step: { name: at.name, count } };
    // After another fault or in another order, a worker may take another path. A lone read may have been a slow poll.
    const optional = earlier.length > 0 || way === 'previous' || (!at.found && !at.durable);
    if (faults.includes(fault)) trials.push({ points: [...earlier, point], at, optional });
  };

  for (const [step, way] of killsAmong(steps, planning)) add('kill', way, step);
  steps.forEach((step, index) => {
    const isProducers = step.worker === producerName;
    if (step.durable) add('wipe-broker', 'after', step);
    // A queue's own statements are its library's to repeat. Those of a producer are the work itself.
    if (step.role !== 'own' && !(isProducers && step.durable)) return;
    add('cut', 'before', step);
    if (step.durable && !step.toBroker) add('lost-answer', 'after', step);
    if (isProducers || profile.takesWork(step)) return;
    add('rival', 'same', step);

    // Two items can meet only once the first has read or written something.
    const before = steps.findLast((one, at) => at < index && one.role === 'own' && one.worker === step.worker);
    if (earlier.length > 0 || step.item < 0 || before?.item !== step.item) return;
    if (step.item < last) add('rival', 'next', step);
    else if (last > 0)
      add(
        'rival',
        'previous',
        step,
        step.count - steps.filter(({ name, item }) => name === step.name && item === last - 1).length,
      );
  });
  return trials;
}

/** Between two lasting effects, one kill is as good as another. The latest lets most happen that was not waited for. */
function* killsAmong(
  steps: readonly CountedStep[],
  { profile, insideQueue }: Planning,
): Generator<[CountedStep, 'before' | 'after']> {
  const effects = steps.filter(({ durable }) => durable);
  const hasBegun = new Set<string>();
  for (const [index, step] of effects.entries()) {
    const { worker, role, wire } = step;
    const next = effects.find((one, at) => at > index && one.worker === worker);
    const isOwn = role === 'own' || wire === 'caller' || worker === producerName;
    if (profile.takesWork(step)) hasBegun.delete(worker);
    else if (isOwn || hasBegun.has(worker) || insideQueue) yield [step, 'before'];
    if (isOwn) hasBegun.add(worker);
    if (wire !== 'caller' && (!next || (isOwn && profile.takesWork(next)))) yield [step, 'after'];
  }
}

/** The faults that change how the work comes, and land at no step. */
export function trialsOfOrder({ test: { work }, faults }: Planning): FaultTrial[] {
  const points: InjectionPoint[] = [
    ...work.map((_, item): InjectionPoint => ({ fault: 'duplicate', way: 'again', item })),
    ...work.slice(1).map((_, item): InjectionPoint => ({ fault: 'reorder', way: 'swap', item })),
    ...(work.length > 2 ? [{ fault: 'reorder', way: 'reverse', item: 0 } as const] : []),
    ...(work.length > 1 ? [{ fault: 'rival', way: 'burst', item: 0 } as const] : []),
  ];
  return points.filter(({ fault }) => faults.includes(fault)).map((point) => ({ points: [point] }));
}

const faultOrder: readonly CrashFault[] = [
  'kill',
  'duplicate',
  'cut',
  'lost-answer',
  'reorder',
  'rival',
  'wipe-broker',
];

/** Each step's first two occurrences come before its repeats, which seldom show anything new. */
export function mostTellingFirst(trials: readonly FaultTrial[]): FaultTrial[] {
  const rankOf = ({ points }: FaultTrial): number => {
    const { fault, step, item } = points.at(-1) as InjectionPoint;
    return ((step?.count ?? item + 1) > 2 ? faultOrder.length : 0) + faultOrder.indexOf(fault);
  };
  return trials.toSorted((a, b) => rankOf(a) - rankOf(b));
}
