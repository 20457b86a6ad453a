import type { QueueState } from '../../../shared/api/state.ts';
import { colour, terminalSafe } from './text.ts';

/** One paragraph for each reason why queues are stopped, with the names of those queues and how to repair them. */
export function describeHalts(queues: readonly QueueState[]): string[] {
  const causes = new Set(queues.flatMap(({ halted }) => halted || []));
  return [...causes].map((cause) => {
    const names = queues.filter(({ halted }) => halted === cause).map(({ name }) => name);
    return colour.red(terminalSafe(`Halted: ${names.join(', ')}. ${cause}`));
  });
}
