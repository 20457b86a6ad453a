import { describeHalt, haltOf } from '../../model/halts.ts';
import { formatCents } from '../../model/money.ts';
import { findAtm, queueName, queuesOf } from '../../model/network.ts';
import { carriesMessages } from '../../model/packets.ts';
import type { Snapshot } from '../../report/trace.ts';
import { totalsOf } from '../checks/conservation.ts';
import type { SimulatedNode } from '../simulated-node.ts';
import type { Program, World } from '../world.ts';

export function snapshot(program: Program, { network, simulatedNodes, ledgers, broker }: World): Snapshot {
  const { balances, unprocessed, opening } = totalsOf(ledgers);
  return {
    nodes: [...simulatedNodes.values()].map((simulatedNode) => ({
      id: simulatedNode.id,
      up: simulatedNode.workers.some(Boolean),
      cut: simulatedNode.cut,
      ...(findAtm(network, simulatedNode.id) && {
        mode: isInPartitionMode(program, simulatedNode) ? 'partition' : 'normal',
      }),
    })),
    accounts: ledgers.nodes.flatMap((bank) =>
      [...ledgers.of(bank).accounts.values()].map(({ id, balance, overdraft, closed }) => {
        const internal = ledgers.clearing.listings.get(id)?.internal ?? false;
        return { id, bank, balance: formatCents(balance), overdraft, closed, internal };
      }),
    ),
    queues: queuesOf(network).map(({ name, from, to }) => {
      const { nq, skipped } = ledgers.of(to).link(from);
      const halt = haltOf(from, ledgers.of(from).links, to);
      const halted = halt ? describeHalt(network, halt) : false;
      return { name, from, to, head: ledgers.of(from).link(to).head, nq, skipped, halted };
    }),
    packets: broker
      .packets()
      .filter(carriesMessages)
      .map(({ from, to, messages }) => {
        const [first, last] = [messages[0]?.seq ?? 0, messages.at(-1)?.seq ?? 0];
        return { queue: queueName(network, from, to), from, to, first, last };
      }),
    totals: { balances: formatCents(balances), unprocessed: formatCents(unprocessed), opening: formatCents(opening) },
  };
}

function isInPartitionMode(program: Program, simulatedNode: SimulatedNode): boolean {
  return simulatedNode.store.node.silentBanks.length > 0 || knowsItIsCutOff(program, simulatedNode);
}

export function knowsItIsCutOff(program: Program, { workers }: SimulatedNode): boolean {
  return workers.some((worker) => worker && program.isCutOff?.(worker.memory));
}
