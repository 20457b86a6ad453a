import {
  type CheckedCrashTest,
  type CrashFault,
  crashFaults,
  findsOwnWork,
  usesSend,
  type WorkItem,
} from '../../definition/definition.ts';
import type { InjectionPoint } from '../run/injection-point.ts';
import { longLoop } from '../run/journal.ts';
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

/** Of a statement that one item repeats in a long loop, keeps only the first two rounds and the last. */
export function withoutMiddleOfLoops(steps: readonly CountedStep[]): CountedStep[] {
  const loops = new Map<string, { first: number; last: number }>();
  const loopOf = ({ name, item }: Step): string => `${name} ${item}`;
  for (const step of steps)
    loops.set(loopOf(step), { first: step.count, ...loops.get(loopOf(step)), last: step.count });
  return steps.filter((step) => {
    const { first = 0, last = 0 } = loops.get(loopOf(step)) ?? {};
    return last - first < longLoop || step.count <= first + 1 || step.count === last;
  });
}

/** The kind of a trial's last fault. */
export const faultOf = ({ points }: FaultTrial): CrashFault => (points.at(-1) as InjectionPoint).fault;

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
  const lastItem = test.work.length - 1;
  const trials: FaultTrial[] = [];
  const add = (fault: CrashFault, way: InjectionPoint['way'], at: CountedStep, count = at.count): void => {
    const point = { fault, way, item: at.item, step: { name: at.name, count } };
    // After another fault or in another order, a worker may take another path. A lone read may have been a slow poll.
    const optional = earlier.length > 0 || way === 'previous' || (!at.found && !at.durable);
    if (faults.includes(fault)) trials.push({ points: [...earlier, point], at, optional });
  };

  const firstWrites = new Map<string, CountedStep>();
  for (const [step, way] of killsAmong(steps, planning)) {
    add('kill', way, step);
    if (way === 'after' || step.worker === producerName) continue;
    add('sigterm', way, step);
    if (step.role === 'own' && !firstWrites.has(step.worker)) firstWrites.set(step.worker, step);
  }
  for (const step of firstWrites.values()) add('sigterm', 'slow', step);
  // Holding one process shows something only if another, or another loop in it, can act meanwhile.
  const othersCanAct =
    Object.keys(test.workers).length > 1 ||
    usesSend(test) ||
    profile.actsUnprompted ||
    steps.some(({ action, role }) => action === 'enqueue' && role === 'own');
  const lastOwnStep = new Map<string, CountedStep>();
  for (const step of steps) {
    const isProducers = step.worker === producerName;
    if (step.durable) add('wipe-broker', 'after', step);
    const isTaking = profile.takesWork(step);
    const previous = lastOwnStep.get(step.worker);
    const isUnderWay = previous?.item === step.item;
    if (step.role === 'own') lastOwnStep.set(step.worker, step);
    // A queue's own statements are its library's to repeat. Those of a producer are the work itself.
    if (step.role !== 'own' && !(isProducers && step.durable)) continue;

    if (step.durable && (!step.toBroker || step.role === 'own')) add('lost-answer', 'after', step);
    add('cut', 'before', step);
    if (profile.subscribes && step.durable && !isTaking) add('cut', 'subscribers', step);
    add('error', 'before', step);
    if (step.wire === 'http' && step.count === 1) add('error', 'throttle', step);
    if (othersCanAct && isUnderWay && !isTaking) add('delay', 'before', step);
    if (isProducers) continue;
    if (step.durable && step.count === 1 && !isTaking && earlier.length === 0) add('outage', 'before', step);

    const isLoneWrite = step.durable && step.isAutocommit;
    if (!isTaking) add('rival', 'same', step);
    if (isLoneWrite) add('rival', 'inside', step);
    if (earlier.length > 0 || step.item < 0) continue;
    // A provider may call back before the worker has stored that it made the call, and that is still the listed order.
    const nextArrivesElsewhere = arrivesElsewhere(test.work[step.item + 1], step);
    const isInBackground = test.work[step.item]?.kind === 'job' || arrivesElsewhere(test.work[step.item], step);
    const followsCall = isUnderWay && !isTaking && previous.wire === 'http' && previous.durable;
    const mayBeCalledBack = followsCall && isInBackground && nextArrivesElsewhere;
    if (mayBeCalledBack) add('delay', 'next', step);
    if (test.order === 'as-listed') continue;
    if (isLoneWrite && step.item < lastItem) add('rival', 'inside-next', step);
    // Two items can meet only once the first has read or written something.
    if (!isUnderWay || isTaking) continue;
    // A rival could itself do the next item before the held worker damages it, so that item also comes with no rival.
    if (step.durable && nextArrivesElsewhere && !mayBeCalledBack) add('delay', 'next', step);
    if (step.item < lastItem) add('rival', 'next', step);
    else if (lastItem > 0)
      add(
        'rival',
        'previous',
        step,
        step.count - steps.filter(({ name, item }) => name === step.name && item === lastItem - 1).length,
      );
  }
  return trials;
}

/** Whether this item of work would begin in another process than the one that takes this step. */
const arrivesElsewhere = (item: WorkItem | undefined, { worker }: Step): boolean =>
  item?.kind === 'send' || (item?.kind === 'request' && item.worker !== worker);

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
export function trialsOfOrder({ test, faults }: Planning): FaultTrial[] {
  // Work that a worker finds for itself cannot be handed out again, or in another order.
  const items = findsOwnWork(test) ? [] : [...test.work.keys()];
  const movable = test.order === 'as-listed' ? [] : items;
  const points: InjectionPoint[] = [
    ...items.map((item): InjectionPoint => ({ fault: 'duplicate', way: 'again', item })),
    ...movable.slice(0, -1).map((item): InjectionPoint => ({ fault: 'reorder', way: 'swap', item })),
    ...(movable.length > 2 ? [{ fault: 'reorder', way: 'reverse', item: 0 } as const] : []),
    ...(movable.length > 1 ? [{ fault: 'rival', way: 'burst', item: 0 } as const] : []),
  ];
  return points.filter(({ fault }) => faults.includes(fault)).map((point) => ({ points: [point] }));
}

/** Each step's first two occurrences come before its repeats, which seldom show anything new. */
export function mostTellingFirst(trials: readonly FaultTrial[]): FaultTrial[] {
  // A worker's first SIGTERM comes early, since it shows whether there is a handler that makes the others worth trying.
  const sigterms = trials.filter(({ points }) => points.at(-1)?.fault === 'sigterm');
  const firstSigterms = new Set(new Map(sigterms.toReversed().map((trial) => [trial.at?.worker, trial])).values());
  const rankOf = (trial: FaultTrial): number => {
    const { fault, step, item } = trial.points.at(-1) as InjectionPoint;
    if (firstSigterms.has(trial)) return crashFaults.indexOf('error');
    return ((step?.count ?? item + 1) > 2 ? crashFaults.length : 0) + crashFaults.indexOf(fault);
  };
  return trials.toSorted((a, b) => rankOf(a) - rankOf(b));
}
