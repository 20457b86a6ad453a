import type { RepairView } from '../../shared/api/faults.ts';
import type { NetworkControl, NodeProcess } from '../../shared/control/network-control.ts';
import type { Fault } from '../../shared/model/faults.ts';
import { describeRemedy } from '../../shared/model/faults.ts';
import { queueName } from '../../shared/model/network.ts';
import type { ConsoleContext } from './context.ts';

/** Ends every fault in force, and disarms every crash point. A node that cannot be cured holds up no other. */
export async function liftFaults({ control, nodes: connections, state }: ConsoleContext): Promise<RepairView> {
  const failures = new Set<string>();
  const noteFailure = (error: Error): Fault[] => {
    failures.add(error.message);
    return [];
  };
  const nodes = (await control.nodes()).filter(({ remedy }) => !remedy);

  // Crash points are disarmed first, so that the nodes do not reach one when they resume their work.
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
  // A start thaws a frozen node too, and waits for one that is on its way up.
  const cause = state === 'paused' ? 'pause' : state === 'stopped' ? 'stop' : undefined;
  if (!up) repairs.push({ fault: cause && { type: cause, node }, cure: { type: 'start', node } });
  return repairs;
}

interface Repair {
  readonly fault: Fault | undefined;
  readonly cure: Fault;
}
