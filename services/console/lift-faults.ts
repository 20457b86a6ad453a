import type { RepairView } from '../../shared/api/faults.ts';
import type { NetworkControl, NodeProcess } from '../../shared/control/network-control.ts';
import type { Fault } from '../../shared/model/faults.ts';
import { describeRemedy } from '../../shared/model/faults.ts';
import { queueName } from '../../shared/model/network.ts';
import type { ConsoleContext } from './context.ts';

/** Ends every injected fault, and cancels requested crashes. A failure at one node does not stop the others' repair. */
export async function liftFaults({ control, nodes: connections, state }: ConsoleContext): Promise<RepairView> {
  const failures = new Set<string>();
  const noteFailure = (error: Error): Fault[] => {
    failures.add(error.message);
    return [];
  };
  const nodes = (await control.nodes()).filter(({ remedy }) => !remedy);

  // Cancel the requested crashes first, so that no node runs into one when it resumes its work.
  const disarmed = await Promise.all(
    nodes.map(({ id: node, faults }) => {
      const armed = faults.crashAt.map((point): Fault => ({ type: 'crash-at', node, point }));
      return control.steer(node, { type: 'disarm' }).then(() => armed, noteFailure);
    }),
  );
  const cured = await Promise.all(
    nodes
      .flatMap((node) => curesFor(node, control))
      .map(({ fault, cure }) => control.inject(cure).then(() => fault ?? [], noteFailure)),
  );
  connections.distrust();

  const { remedies = [] } = await state.read();
  const remaining = [...new Set([...remedies.map(describeRemedy), ...failures])];
  return { ok: remaining.length === 0, lifted: [...disarmed, ...cured].flat(), remaining };
}

function curesFor({ id: node, up, state, faults }: NodeProcess, { definition }: NetworkControl): Repair[] {
  const repairs: Repair[] = faults.misdeliveries.map(({ peer, type, rate }) => {
    const queue = queueName(definition, node, peer);
    return { fault: { type, queue, rate }, cure: { type, queue, rate: 0 } };
  });
  if (faults.cut) repairs.push({ fault: { type: 'cut', node }, cure: { type: 'heal', node } });
  // The `start` fault also resumes a paused node, and waits for one that is already starting.
  const cause = state === 'paused' ? 'pause' : state === 'stopped' ? 'stop' : undefined;
  if (!up) repairs.push({ fault: cause && { type: cause, node }, cure: { type: 'start', node } });
  return repairs;
}

interface Repair {
  readonly fault: Fault | undefined;
  readonly cure: Fault;
}
