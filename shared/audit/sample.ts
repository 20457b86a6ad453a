import { type Network, type NodeId, nodesOf, type Queue, queueName, queuesOf } from '../model/network.ts';
import { type Reading, read } from './reading.ts';
import type { NodeTotals } from './source.ts';

/**
 * A queue's counters: `head` messages enqueued, `nq` processed, and `receipt` reported back as processed. The two ends
 * are read from different snapshots, so `nq` may be above `head`.
 */
export interface SampledQueue extends Queue {
  readonly head: number;
  readonly receipt: number;
  readonly nq: number;
  /** The random string of the last message processed, which must match that message in the sender's outbox. */
  readonly token: string;
}

/** A snapshot of each node's database. No transaction spans two databases, so the snapshots' times differ. */
export class Sample {
  readonly network: Network;
  /** The clearing bank's queue to itself comes last. */
  readonly queues: readonly SampledQueue[];
  readonly #snapshots: ReadonlyMap<NodeId, NodeTotals>;

  /** A node that is missing from `snapshots` counts as empty, so a sample with none stands for the start of history. */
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

  /** Finds the queue of the same name in this sample, so that two samples can be compared. */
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
