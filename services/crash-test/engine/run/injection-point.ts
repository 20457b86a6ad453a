import { UsageError } from '../../../../shared/model/errors.ts';
import { type CrashFault, crashFaults } from '../../definition/definition.ts';

/**
 * - `before`, `after`: before the step arrives, or between its effect and its answer.
 * - `same`, `next`, `previous`: which work a rival takes, while the worker is held before the step.
 * - `burst`: the first few items all at once. `again`, `swap`, `reverse`: a change to the order of the work.
 */
const ways = ['before', 'after', 'same', 'next', 'previous', 'burst', 'again', 'swap', 'reverse'] as const;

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

/** For `--replay`. */
export function spellPoints(points: readonly InjectionPoint[]): string {
  return points
    .map(({ fault, way, item, step }) => [fault, way, item, ...(step ? [step.name, step.count] : [])].join(':'))
    .join('/');
}

export function readPoints(typed: string, items: number): InjectionPoint[] {
  const pattern = new RegExp(`^(${crashFaults.join('|')}):(${ways.join('|')}):(-1|\\d+)(?::([\\da-f]{8}):(-?\\d+))?$`);
  return typed.split('/').map((one) => {
    const [, fault, way, item, name, count] = pattern.exec(one) ?? [];
    const lastItem = Number(item) + (way === 'swap' ? 1 : 0);
    if (!(lastItem < items))
      throw new UsageError('That is not a run of this test. Copy the replay command from its report.');
    return { fault, way, item: Number(item), ...(name && { step: { name, count: Number(count) } }) } as InjectionPoint;
  });
}
