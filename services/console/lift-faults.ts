import { type Fault, misdeliveryTypes } from '../../shared/model/faults.ts';
import type { ConsoleContext } from './context.ts';

/** Ends every fault in force, and disarms every crash point. */
export async function liftFaults({ control, state, nodes: connections }: ConsoleContext): Promise<void> {
  const { nodes, queues } = await state.read();
  const cures: Fault[] = [];
  for (const { id: node, up, cut } of nodes) {
    if (cut) cures.push({ type: 'heal', node });
    // This thaws a frozen node too.
    if (!up) cures.push({ type: 'start', node });
  }
  for (const { name: queue, misdeliveries } of queues) {
    for (const type of misdeliveryTypes) if (misdeliveries[type] > 0) cures.push({ type, queue, rate: 0 });
  }
  // First, so that the work which the cures set going does not run into a crash point.
  await Promise.all(nodes.map(({ id }) => control.steer(id, { type: 'disarm' })));
  await Promise.all(cures.map((cure) => control.inject(cure)));
  await connections.refresh();
}
