import type { PicturedQueue } from '../../api/live.ts';
import type { StateView } from '../../api/state.ts';
import { misdeliveryTypes } from '../../model/faults.ts';
import { findAtm, nodesOf, queuesOf } from '../../model/network.ts';
import type { MessageView } from '../../report/events.ts';
import { viewOfMessage } from '../../report/views.ts';
import { snapshot } from '../../sim/tracing/snapshot.ts';
import type { NetworkReading } from '../live-network.ts';
import { picturedMessages } from '../outbox-page.ts';
import { pictureOf } from '../snapshot-picture.ts';
import type { LiveSimulation } from './simulation.ts';

/** The picture that a trace would give of this moment, with the faults that only a running network has. */
export function readSimulation(simulation: LiveSimulation): NetworkReading {
  const { program, world, faults } = simulation;
  const { network, ledgers } = world;
  const { clearing } = network;
  const roles = nodesOf(network).map((id) => {
    return { id, role: id === clearing ? 'clearing' : findAtm(network, id) ? 'atm' : 'bank' } as const;
  });
  const waiting = (name: string): MessageView[] =>
    queuesOf(network).flatMap(({ from, to, ...queue }) => {
      const { nq } = ledgers.of(to).link(from);
      const messages = queue.name === name ? ledgers.of(from).messages(to, nq, nq + picturedMessages) : [];
      return messages.map(({ seq, message }) => viewOfMessage(seq, message));
    });
  const misdeliveriesOf = ({ name }: PicturedQueue): PicturedQueue['misdeliveries'] =>
    misdeliveryTypes.map((type) => ({ type, rate: faults.rate(name, type) })).filter(({ rate }) => rate > 0);

  const still = pictureOf(roles, snapshot(program, world), waiting);
  const nodes = still.nodes.map((node) => ({
    ...node,
    state: simulation.stateOf(node.id),
    crashAt: faults.armedAt(node.id),
  }));
  const queues = still.queues.map((queue) => ({ ...queue, misdeliveries: misdeliveriesOf(queue) }));
  const senders = nodes
    .filter(({ state, cut }) => state === 'running' && !cut)
    .flatMap(({ id: from }) =>
      [...(world.simulatedNode(from).workers[0]?.memory.senders ?? [])].map(([to, { state, sent, inFlight }]) => {
        return { from, to, state, sent, rangesInFlight: inFlight.length };
      }),
    );
  const { transferCount } = ledgers.clearing.node;
  return { picture: { ...still, nodes, queues }, transferCount, ownList: ledgers.clearing.link(clearing), senders };
}

/** For tours, which ask the API whether the network has settled. A simulated node has no process or address. */
export function stateOfSimulation(simulation: LiveSimulation): StateView {
  const { picture } = readSimulation(simulation);
  const { faults, world } = simulation;
  const up = { up: true };
  return {
    nodes: picture.nodes.map(({ id, role: kind, state, cut, crashAt }) => {
      const absent = { pid: null, url: '', rssBytes: null };
      const restarts = faults.restarts(id) ?? 0;
      return {
        id,
        kind,
        state,
        up: state === 'running',
        cut,
        crashAt: [...crashAt],
        restarts,
        database: up,
        broker: up,
        ...absent,
      };
    }),
    broker: up,
    queues: picture.queues.map(({ name, from, to, head, nq, skipped, halted }) => {
      const [drop = 0, duplicate = 0, delay = 0] = misdeliveryTypes.map((type) => faults.rate(name, type));
      const unmeasured = { backlogAgeMs: 0, stalledMs: 0, receipt: null, sender: null, resent: 0 };
      const counts = { head, nq, skipped, backlog: head - nq };
      return {
        name,
        from,
        to,
        ...counts,
        halted: halted ?? false,
        misdeliveries: { drop, duplicate, delay },
        ...unmeasured,
      };
    }),
    idle: world.ledgers.areDrained(),
  };
}
