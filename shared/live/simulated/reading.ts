import type { Judgement, Picture, PicturedQueue } from '../../api/live.ts';
import { misdeliveryTypes } from '../../model/faults.ts';
import { formatCents } from '../../model/money.ts';
import { findAtm, nodesOf, queuesOf } from '../../model/network.ts';
import { carriesMessages } from '../../model/packets.ts';
import type { MessageView } from '../../report/events.ts';
import { dollars } from '../../report/figures.ts';
import { joinSpans, spanOf, viewOfMessage } from '../../report/views.ts';
import { describeStall } from '../../sim/checks/at-rest.ts';
import { wrongBalances } from '../../sim/tracing/damage.ts';
import { snapshot } from '../../sim/tracing/snapshot.ts';
import type { World } from '../../sim/world.ts';
import type { NetworkReading } from '../live-network.ts';
import { picturedMessages } from '../outbox-page.ts';
import { pictureOf } from '../snapshot-picture.ts';
import type { LiveSimulation } from './simulation.ts';

export function pictureOfWorld(world: World): Picture {
  const { network, ledgers, broker, program } = world;
  const roles = nodesOf(network).map((id) => {
    return { id, role: id === network.clearing ? 'clearing' : findAtm(network, id) ? 'atm' : 'bank' } as const;
  });
  const waiting = (name: string): MessageView[] =>
    queuesOf(network).flatMap(({ from, to, ...queue }) => {
      const { nq } = ledgers.of(to).link(from);
      const messages = queue.name === name ? ledgers.of(from).messages(to, nq, nq + picturedMessages) : [];
      return messages.map(({ seq, message }) => viewOfMessage(seq, message));
    });
  const spans = broker.packets().flatMap((packet) => (carriesMessages(packet) ? spanOf(network, packet) : []));
  const { nodes, queues, brokerUp } = pictureOf(roles, snapshot(program, world), waiting);
  return {
    nodes,
    queues: queues.map((queue) => ({ ...queue, inBroker: joinSpans(spans.filter((it) => it.queue === queue.name)) })),
    brokerUp,
  };
}

/** The picture that a trace would give of this moment, with the faults that only a running network has. */
export function readSimulation(simulation: LiveSimulation): NetworkReading {
  const { world, faults, removed } = simulation;
  const { network, ledgers } = world;
  const { clearing } = network;
  const misdeliveriesOf = ({ name }: PicturedQueue): PicturedQueue['misdeliveries'] =>
    misdeliveryTypes.map((type) => ({ type, rate: faults.rate(name, type) })).filter(({ rate }) => rate > 0);

  const still = pictureOfWorld(world);
  const nodes = still.nodes.map((node) => ({
    ...node,
    state: simulation.stateOf(node.id),
    crashAt: faults.armedAt(node.id),
  }));
  const queues = still.queues.map((queue) => ({
    ...queue,
    misdeliveries: misdeliveriesOf(queue),
    ...(removed.includes('outbox') && queue.from === clearing && !findAtm(network, queue.to) && { inMemory: [] }),
  }));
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

export function judgeFindings(findings: readonly string[]): Judgement {
  return { verdict: findings.length > 0 ? 'fails' : 'passes', findings, unchecked: 0 };
}

/**
 * The verdict once a safeguard has been off, which is on the money alone. The auditor would also object to how an
 * unsafe handler works, even when nothing has been lost.
 */
export function judgeBalances(world: World, isStalled: boolean): Judgement {
  const { ledgers, violations } = world;
  const canJudge = isStalled || isAtRest(world);
  const wrong = canJudge ? wrongBalances(ledgers) : [];
  const due = wrong.map(({ id, balance, excess }) => ({ account: id, balance: formatCents(balance - excess) }));
  const findings = wrong.map(({ id, excess }) => {
    const amount = dollars(formatCents(excess < 0n ? -excess : excess));
    return excess < 0n ? `${id} is ${amount} short.` : `${id} has ${amount} too much.`;
  });
  if (isStalled) findings.push(`${describeStall(ledgers)}.`);
  // A leg that is posted twice is wrong while messages still wait, and even if another mistake evens out the balances.
  const repeat = violations.get('exactly-once');
  if (repeat && findings.length === 0) findings.push(repeat.message);
  if (canJudge || repeat) return { ...judgeFindings(findings), due };
  return { verdict: 'unknown', findings: ['With a safeguard off, this waits for all messages.'], unchecked: 0 };
}

/** With no outbox, a message may be in the broker or in a handler, and in no queue. */
function isAtRest({ ledgers, broker, simulatedNodes }: World): boolean {
  const jobs = [...simulatedNodes.values()].flatMap(({ workers }) => [...(workers[0]?.serialQueues.values() ?? [])]);
  const isBusy = jobs
    .flat()
    .some(({ task }) => task.type === 'submit' || (task.type === 'packet' && carriesMessages(task.packet)));
  return ledgers.areDrained() && !isBusy && !broker.packets().some(carriesMessages);
}
