import { type Network, type NodeId, nodesOf, type Queue, queueName, queuesOf } from '../model/network.ts';
import { type Reading, read } from './reading.ts';
import type { NodeTotals } from './source.ts';

/** A queue's two ends, each as its own node's snapshot has it. So `nq` may be above `head`. */
export interface SampledQueue extends Queue {
  readonly head: number;
  readonly receipt: number;
  readonly nq: number;
  /** The token that the receiver stored with its NQ. */
  readonly token: string;
}

/** A snapshot of each node. No transaction spans two databases, so they are of different instants. */
export class Sample {
  readonly network: Network;
  /** The clearing bank's queue to itself comes last. */
  readonly queues: readonly SampledQueue[];
  readonly #snapshots: ReadonlyMap<NodeId, NodeTotals>;

  /** A node with no snapshot is as it was before anything happened. */
  constructor(
    network: Network,
    snapshots: ReadonlyMap<NodeId, NodeTotals> = new Map(),
    diverged?: ReadonlySet<string>,
  ) {
    this.network = network;
    this.#snapshots = snapshots;
    const { clearing } = network;
    const toItself = { name: queueName(network, clearing, clearing), from: clearing, to: clearing };
    this.queues = [...queuesOf(network), toItself].map((queue) => {
      const { head = 0, receipt = 0 } = this.of(queue.from).links.find(({ peer }) => peer === queue.to) ?? {};
      const { nq = 0, token = '' } = this.of(queue.to).links.find(({ peer }) => peer === queue.from) ?? {};
      return { ...queue, head, receipt, nq: diverged?.has(queue.name) ? Math.min(nq, head) : nq, token };
    });
  }

  of(node: NodeId): NodeTotals {
    return this.#snapshots.get(node) ?? untouched;
  }

  withNqsWithinHeads(queueNames: ReadonlySet<string>): Sample {
    return new Sample(this.network, this.#snapshots, queueNames);
  }

  /** This sample's view of a queue from another sample. */
  queue({ name }: Queue): SampledQueue {
    const queue = this.queues.find((own) => own.name === name);
    if (!queue) throw new Error(`There is no queue ${name}`);
    return queue;
  }
}

const untouched: NodeTotals = {
  entryCount: 0,
  transferCount: 0,
  links: [],
  accountCount: 0,
  balanceTotal: 0n,
  openingTotal: 0n,
};

export function* takeSample(network: Network, withDetails: boolean): Reading<Sample> {
  const snapshots = new Map<NodeId, NodeTotals>();
  yield nodesOf(network).map((node) =>
    read({
      node,
      rows: 0,
      fetch: (source) => source.snapshot(withDetails),
      take: (snapshot) => snapshots.set(node, snapshot),
    }),
  );
  return new Sample(network, snapshots);
}
