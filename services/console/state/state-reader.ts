import { connect } from 'node:net';
import type { NodeState, QueueState, StateView } from '../../../shared/api/state.ts';
import type { NetworkControl } from '../../../shared/control/network-control.ts';
import type { Remedy } from '../../../shared/model/faults.ts';
import { describeHalt, haltOf } from '../../../shared/model/halts.ts';
import { findAtm, type NodeId, nodesOf, type Queue, queuesOf } from '../../../shared/model/network.ts';
import { type LinkRow, readAgeMs, readLinks } from '../../../shared/postgres/overview.ts';
import { blankIfUnreachable, type NodeDatabases } from '../databases.ts';
import type { NodeConnections } from '../node-connections.ts';
import { type NodeSample, NodeSampler } from './node-sampler.ts';

/** Reads the network's state. Queue counters come from the databases, so they are right even while nodes are down. */
export class StateReader {
  readonly #control: NetworkControl;
  readonly #databases: NodeDatabases;
  readonly #samplers: ReadonlyMap<NodeId, NodeSampler>;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<StateView> | undefined;

  constructor(control: NetworkControl, databases: NodeDatabases, nodes: NodeConnections) {
    this.#control = control;
    this.#databases = databases;
    this.#samplers = new Map(nodesOf(control.definition).map((id) => [id, new NodeSampler(databases, nodes)]));
  }

  /** Callers who arrive during one reading share the next, so none sees a state older than its request. */
  read(): Promise<StateView> {
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      const reading = this.#read();
      this.#running = reading.catch(() => undefined);
      return reading;
    });
    return this.#next;
  }

  async #read(): Promise<StateView> {
    const { definition } = this.#control;
    const processes = await this.#control.nodes();
    const samples = await Promise.all(processes.map((process) => entryOf(this.#samplers, process.id).sample(process)));
    const byId = new Map(samples.map((sample) => [sample.process.id, sample]));
    const queues = await Promise.all(
      queuesOf(definition).map((queue) => this.#queueState(queue, entryOf(byId, queue.from), entryOf(byId, queue.to))),
    );
    // A node's queues are empty if each peer has processed (`nq`) as many messages as the node has enqueued (`head`).
    const drained = (sample: NodeSample): boolean =>
      sample.databaseUp && sample.links.every(({ peer, head }) => linkTo(entryOf(byId, peer), sample)?.nq === head);
    const nodes = samples.map((sample) => this.#nodeState(sample));
    return {
      nodes,
      broker: {
        up: await this.#brokerUp(samples),
        trouble: nodes.find(({ broker }) => broker.trouble)?.broker.trouble,
      },
      queues,
      idle: samples.every(drained),
      remedies: await this.#remedies(samples),
    };
  }

  #nodeState({ process, report, links, databaseUp }: NodeSample): NodeState {
    const { definition } = this.#control;
    const { id, up, pid, url, state, restarts, faults } = process;
    const trouble = databaseUp && links[0]?.readOnly ? 'it is read-only' : up ? report?.database.trouble : undefined;
    return {
      id,
      up,
      pid,
      url,
      kind: id === definition.clearing ? 'clearing' : findAtm(definition, id) ? 'atm' : 'bank',
      state,
      restarts,
      cut: faults.cut,
      crashAt: [...faults.crashAt],
      database: { up: databaseUp && !trouble && !(up && report?.database.up === false), trouble },
      broker: (up && report?.broker) || { up: false },
      mode: up ? report?.mode : undefined,
      rssBytes: report?.rssBytes ?? null,
    };
  }

  async #remedies(samples: readonly NodeSample[]): Promise<Remedy[] | undefined> {
    const { remedyFor } = this.#control;
    if (!remedyFor) return undefined;
    const brokerInUse = samples.some(({ process, report }) => process.up && report?.broker.up);
    const found = await Promise.all([
      ...samples.map(({ process }) => process.remedy),
      ...samples.filter(({ databaseUp }) => !databaseUp).map(({ process }) => remedyFor({ databaseOf: process.id })),
      brokerInUse ? undefined : remedyFor('broker'),
    ]);
    return found.filter((remedy) => remedy !== undefined);
  }

  async #queueState(queue: Queue, from: NodeSample, to: NodeSample): Promise<QueueState> {
    const { nq = 0, skipped = 0, restedMs = null } = linkTo(to, from) ?? {};
    const { head, receipt } = await this.#sendingEnd(from, to, nq);
    const backlog = Math.max(head - nq, 0);
    const ageMs =
      backlog > 0 && from.databaseUp
        ? await this.#databases
            .read(queue.from, ({ query }) => readAgeMs(query, queue.to, nq + 1))
            .catch(blankIfUnreachable)
        : 0;
    const backlogAgeMs = Math.max(Math.round(ageMs ?? 0), 0);

    const sender = from.report?.senders.find(({ peer }) => peer === queue.to);
    const halt = haltOf(queue.from, from.links, queue.to) ?? haltOf(queue.to, to.links, queue.from);
    const halted = halt ? describeHalt(this.#control.definition, halt) : false;
    const misdeliveries = { drop: 0, duplicate: 0, delay: 0 };
    for (const { peer, type, rate } of from.process.faults.misdeliveries) {
      if (peer === queue.to) misdeliveries[type] = rate;
    }
    return {
      ...queue,
      head,
      nq,
      skipped,
      halted,
      backlog,
      backlogAgeMs,
      stalledMs: Math.min(backlogAgeMs, Math.max(Math.round(restedMs ?? backlogAgeMs), 0)),
      receipt: queue.from === this.#control.definition.clearing ? receipt : null,
      sender: (from.process.up && (halted ? 'halted' : sender?.state)) || null,
      resent: sender?.resent ?? 0,
      misdeliveries,
    };
  }

  /** The sender's counters. They are read again if the receiver, read later, has processed more than they show. */
  async #sendingEnd(from: NodeSample, to: NodeSample, nq: number): Promise<Pick<LinkRow, 'head' | 'receipt'>> {
    const link = linkTo(from, to) ?? { head: nq, receipt: 0 };
    if (link.head >= nq) return link;
    if (!from.databaseUp) return { ...link, head: nq };
    const links = await this.#databases
      .read(from.process.id, ({ query }) => readLinks(query))
      .catch(blankIfUnreachable);
    return links?.find(({ peer }) => peer === to.process.id) ?? link;
  }

  async #brokerUp(samples: readonly NodeSample[]): Promise<boolean> {
    const witnesses = samples.filter(({ process, report }) => process.up && !process.faults.cut && report);
    if (witnesses.length === 0) return acceptsConnections(this.#control.broker.url);
    return witnesses.some(({ report }) => report?.broker.up);
  }
}

function linkTo(node: NodeSample, peer: NodeSample): LinkRow | undefined {
  return node.links.find((link) => link.peer === peer.process.id);
}

function entryOf<Value>(map: ReadonlyMap<NodeId, Value>, id: NodeId): Value {
  const value = map.get(id);
  if (!value) throw new Error(`There is no node ${id}`);
  return value;
}

const probeWithinMs = 1_000;

/** Whether the broker's port accepts a connection. This is the only sign of its health while no node is running. */
export function acceptsConnections(brokerUrl: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(brokerUrl);
  const defaultPort = protocol.startsWith('redis') ? 6379 : 5432;
  return new Promise((resolve) => {
    const socket = connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || defaultPort });
    const conclude = (up: boolean) => (): void => {
      socket.destroy();
      resolve(up);
    };
    socket.setTimeout(probeWithinMs, conclude(false)).on('connect', conclude(true)).on('error', conclude(false));
  });
}
