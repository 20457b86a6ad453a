import { UsageError } from '../../../../shared/model/errors.ts';
import { type CrashFault, crashFaults } from '../../definition/definition.ts';

/**
 * - `before`, `after`: before the step arrives, or between its effect and its answer.
 * - `throttle`: an outside call is answered with 429, where an `error` is otherwise a 500.
 * - `subscribers`: a `cut` ends the connections that wait for notifications, and the step itself goes on.
 * - `slow`: after a `sigterm`, the step is not answered for the whole grace period.
 * - `same`, `next`, `previous`: which work a rival takes, while the worker is held before the step. With `next`, a
 *   `delay` lets the next item arrive too.
 * - `inside`, `inside-next`: the same or the next work, while the worker is held between a lone statement and its commit.
 * - `burst`: the first few items all at once. `again`, `swap`, `reverse`: a change to the order of the work.
 */
const ways = [
  'before',
  'after',
  'throttle',
  'subscribers',
  'slow',
  'same',
  'next',
  'previous',
  'inside',
  'inside-next',
  'burst',
  'again',
  'swap',
  'reverse',
] as const;

/** One fault at one moment. */
export interface InjectionPoint {
  readonly fault: CrashFault;
  readonly way: (typeof ways)[number];
  /** The item of work that is in hand. */
  readonly item: number;
  /** Counted from the start of the run, or from the fault before. */
  readonly step?: { readonly name: string; readonly count: number };
}

/** The order of the items that are in a burst is anybody's guess, and three have few enough orders to try. */
export const burstSize = 3;

/** The items of work, in the groups in which a run with this first fault hands them out. */
export function batchesOf(items: number, { way, item }: Partial<InjectionPoint> = {}): number[][] {
  const order = Array.from({ length: items }, (_, index) => index);
  const swap = (first: number): number[] => order.toSpliced(first, 2, first + 1, first);
  if (way === 'burst') return [order.slice(0, burstSize), ...order.slice(burstSize).map((one) => [one])];
  const changed = {
    again: () => [...order, item ?? 0],
    swap: () => swap(item ?? 0),
    previous: () => swap(items - 2),
    reverse: () => order.toReversed(),
  }[way as string];
  return (changed?.() ?? order).map((one) => [one]);
}

const interruptions: readonly CrashFault[] = ['kill', 'sigterm', 'cut', 'lost-answer', 'error'];

/** Whether one of these faults can leave an item taken and unfinished. */
export const interruptsWork = (points: readonly InjectionPoint[]): boolean =>
  points.some(({ fault }) => interruptions.includes(fault));

/** All that it takes to make a run again, without the clean runs that came before it. */
export interface Replay {
  readonly points: readonly InjectionPoint[];
  /** The names of the requests by which the worker polls for work. They count as steps only when they find some. */
  readonly polls: readonly string[];
  /** How often time was made to pass. */
  readonly jumps: number;
  /** How long the worker was known to need, after that, to notice a lease that had run out. */
  readonly recoveryMs: number;
}

/** As `--replay` takes it. */
export function spellReplay({ points, polls, jumps, recoveryMs }: Replay): string {
  const faults = points.map(({ fault, way, item, step }) =>
    [fault, way, item, ...(step ? [step.name, step.count] : [])].join(':'),
  );
  const facts = Object.entries({ polls: polls.join('.'), jumps, wait: Math.round(recoveryMs) }).filter(
    ([, value]) => value,
  );
  return [...faults, ...facts.map((fact) => fact.join('='))].join('/');
}

export function readReplay(typed: string, items: number): Replay {
  const pattern = new RegExp(`^(${crashFaults.join('|')}):(${ways.join('|')}):(-1|\\d+)(?::([\\da-f]{8}):(-?\\d+))?$`);
  const factOf = (name: string): string | undefined => new RegExp(`/${name}=([\\da-f.]+)`).exec(typed)?.[1];
  const points = typed
    .replace(/(\/(polls=[\da-f.]+|jumps=\d{1,2}|wait=\d{1,6}))+$/, '')
    .split('/')
    .map((one) => {
      const [, fault, way, item, name, count] = pattern.exec(one) ?? [];
      const lastItem = Number(item) + (way === 'swap' ? 1 : 0);
      if (!(lastItem < items))
        throw new UsageError('That is not a run of this test. Copy the replay command from its report.');
      return {
        fault,
        way,
        item: Number(item),
        ...(name && { step: { name, count: Number(count) } }),
      } as InjectionPoint;
    });
  return {
    points,
    polls: factOf('polls')?.split('.') ?? [],
    jumps: Number(factOf('jumps') ?? 0),
    recoveryMs: Number(factOf('wait') ?? 0),
  };
}

/** Every order of these items. */
export function permutations(list: readonly number[]): number[][] {
  if (list.length < 2) return [[...list]];
  return list.flatMap((first, index) => permutations(list.toSpliced(index, 1)).map((rest) => [first, ...rest]));
}
