import { formatCents } from '../../shared/model/money.ts';
import type { NetworkDefinition } from '../../shared/model/network.ts';
import type { Packet } from '../../shared/model/packets.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { type Call, nodeCalled } from '../../shared/sim/calls.ts';
import type { Commit } from '../../shared/sim/consequences.ts';
import { type PacketKind, packetKind, type Setup } from '../../shared/sim/moves.ts';
import { finish, startWorld } from '../../shared/sim/replay.ts';
import { Scheduler } from '../../shared/sim/scheduler.ts';
import { simulatedNetwork } from '../../shared/sim/workload.ts';

/** The real handlers in memory, moved by hand: no packet arrives and no timer fires unless the test says so. */
export function rig(setup: Partial<Setup> = {}, network: NetworkDefinition = simulatedNetwork, handlers = {}) {
  const world = startWorld(programOf(handlers), { network, ...setup });
  const store = (node: string) => world.simulatedNode(node).store;

  const commits: Commit[] = [];
  world.observers.push({ happened: (happening) => happening.type === 'committed' && commits.push(happening) });

  /** Lets one node do all that it can without waiting. */
  function work(node: string): void {
    for (let busy = true; busy; ) {
      busy = world.simulatedNode(node).workers.some((process, worker) => {
        const serialQueue = [...(process?.serialQueues ?? [])].find(([, [job]]) => job?.effect)?.[0];
        const backgroundTask = [...(process?.timers.values() ?? [])].find(({ afterMs }) => afterMs === 0)?.key;
        if (serialQueue) return world.apply({ type: 'step', node, worker, serialQueue });
        return backgroundTask !== undefined && world.apply({ type: 'timer', node, worker, backgroundTask });
      });
    }
  }

  function request(call: Call, worker = 0): number {
    const caller = world.callers.size;
    world.apply({ type: 'request', node: nodeCalled(network, call), worker, caller, call });
    return caller;
  }

  /** Takes a node's packets out of the broker. */
  function take(node: string, kind?: PacketKind): Packet[] {
    const packets = world.broker.inbox(node).filter((packet) => !kind || packetKind(packet) === kind);
    for (const packet of packets) world.broker.remove(packet);
    return packets;
  }

  function deliver(...packets: (Packet | undefined)[]): void {
    for (const packet of packets) {
      if (!packet) throw new Error('There is no such packet');
      world.simulatedNode(packet.to).receive(0, packet);
      work(packet.to);
    }
  }

  return {
    world,
    store,
    commits: (at: string) => commits.filter(({ node }) => node === at).map(({ changes }) => changes),
    work,
    request,
    take,
    deliver,
    outcome: (caller: number) => world.callers.get(caller)?.outcome,
    /** Makes a call and lets its node work. Returns the answer, if there is one yet. */
    ask(call: Call) {
      const caller = request(call);
      work(nodeCalled(network, call));
      return world.callers.get(caller)?.outcome;
    },
    /** Gives each node in turn all that waits for it. */
    pass(...nodes: string[]): void {
      for (const node of nodes) deliver(...take(node));
    },
    fire(node: string, backgroundTask: string): void {
      if (!world.apply({ type: 'timer', node, worker: 0, backgroundTask }))
        throw new Error(`${node} has no timer "${backgroundTask}"`);
      work(node);
    },
    restart(node: string): void {
      world.apply({ type: 'crash', node, worker: 0 });
      world.apply({ type: 'start', node, worker: 0 });
      work(node);
    },
    /** Lets time pass until nothing is in flight. Returns every violation of the run so far. */
    settle(): string[] {
      const scheduler = new Scheduler(world);
      finish(scheduler);
      scheduler.detach();
      return [...world.violations.values()].map(({ message }) => message);
    },
    balances: (...accounts: string[]) =>
      accounts.map((id) => {
        const bank = store(network.clearing).listings.get(id)?.bank ?? '';
        return formatCents(store(bank).accounts.get(id)?.balance ?? -1n);
      }),
    status(id: string) {
      const transfer = store(network.clearing).transfers.get(id);
      return transfer && world.ledgers.statusOf(transfer).status;
    },
    outbox: (from: string, to: string) =>
      (store(from).outbox.get(to) ?? []).map(({ seq, message }) => `${seq} ${message.kind}`),
    sender: (from: string, to: string) => world.simulatedNode(from).workers[0]?.memory.senders.get(to),
  };
}
