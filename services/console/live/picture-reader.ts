import type { OutboxPage, PicturedQueue } from '../../../shared/api/live.ts';
import type { QueueState, StateView } from '../../../shared/api/state.ts';
import type { NetworkReading } from '../../../shared/live/live-network.ts';
import { outboxRow, picturedMessages } from '../../../shared/live/outbox-page.ts';
import { misdeliveryTypes } from '../../../shared/model/faults.ts';
import { type NetworkDefinition, type NodeId, nodesOf, type Queue } from '../../../shared/model/network.ts';
import { readOutbox } from '../../../shared/postgres/load.ts';
import type { MessageView } from '../../../shared/report/events.ts';
import { blankIfUnreachable, type NodeDatabases } from '../databases.ts';
import type { BrokerContents } from './broker-contents.ts';
import { type Figures, NodeBooks } from './node-books.ts';

type Counts = Omit<PicturedQueue, 'messages' | 'inBroker'>;

/** Builds the page's diagram of the network from the processes' state and fresh figures from the databases. */
export class PictureReader {
  readonly #clearing: NodeId;
  readonly #databases: NodeDatabases;
  readonly #broker: BrokerContents;
  readonly #books: readonly (readonly [NodeId, NodeBooks])[];
  readonly #messages = new Map<string, readonly MessageView[]>();

  constructor(definition: NetworkDefinition, databases: NodeDatabases, broker: BrokerContents) {
    this.#broker = broker;
    this.#clearing = definition.clearing;
    this.#databases = databases;
    this.#books = nodesOf(definition).map((id) => [id, new NodeBooks(id, definition, databases)]);
  }

  /** Under heavy traffic (`busy`) single messages are left out: nobody could follow them, and their rows are large. */
  async read(state: StateView, busy: boolean): Promise<Omit<NetworkReading, 'senders'>> {
    const figures = new Map(
      await Promise.all(this.#books.map(async ([id, books]) => [id, await books.read()] as const)),
    );
    const nodes = state.nodes.map(({ id, kind, state, cut, crashAt, mode, database }) => ({
      id,
      role: kind,
      state,
      cut,
      crashAt,
      mode: mode ?? null,
      unreadable: !database.up,
      accounts: figures.get(id)?.accounts ?? [],
      moreAccounts: figures.get(id)?.moreAccounts ?? false,
    }));
    const readable = (id: NodeId): boolean => nodes.some((node) => node.id === id && !node.unreadable);
    const queues = await Promise.all(
      state.queues.map(async (queue) => {
        const pictured = pictureQueue(queue, figures.get(queue.from), figures.get(queue.to));
        const messages = !busy && readable(queue.from) ? await this.#readMessages(pictured) : [];
        return {
          ...pictured,
          messages,
          inBroker: state.broker.up ? this.#broker.waiting(queue.name, pictured.nq) : null,
        };
      }),
    );
    const { transferCount = 0, links = [] } = figures.get(this.#clearing) ?? {};
    const { head = 0, nq = 0 } = links.find(({ peer }) => peer === this.#clearing) ?? {};
    const picture = { nodes, queues, brokerUp: state.broker.up, remedies: state.remedies };
    return { picture, transferCount, ownList: { head, nq } };
  }

  async #readMessages(queue: Counts): Promise<readonly MessageView[]> {
    const { name, nq, head } = queue;
    if (head === 0) return [];
    const [first, last] = [Math.min(nq + 1, head), Math.min(nq + picturedMessages, head)];
    // Outbox rows never change, so messages that were read before under the same numbers need not be read again.
    const known = this.#messages.get(name);
    if (known?.[0]?.seq === first && known.at(-1)?.seq === last) return known;
    const messages = (await readMessages(this.#databases, queue, first, last).catch(blankIfUnreachable)) ?? [];
    this.#messages.set(name, messages);
    return messages;
  }
}

/** Messages `first` to `last` of a queue, as far as they exist. */
export async function readMessages(
  databases: NodeDatabases,
  { from, to }: Queue,
  first: number,
  last: number,
): Promise<OutboxPage['messages']> {
  const rows = await databases.read(from, ({ query }) => readOutbox(query, to, first - 1, last));
  return rows.flatMap(({ at, messages }) => messages.map((queued) => outboxRow(queued, at / 1000)));
}

function pictureQueue(queue: QueueState, sender?: Figures, receiver?: Figures): Counts {
  const { name, from, to, halted } = queue;
  const { head } = sender?.links.find(({ peer }) => peer === to) ?? queue;
  const { nq, skipped } = receiver?.links.find(({ peer }) => peer === from) ?? queue;
  return {
    name,
    from,
    to,
    // The two databases are read at different moments, so more messages may seem processed (`nq`) than enqueued
    // (`head`). Hide that, unless the queue is halted, which means that a database really has lost commits.
    head: halted ? head : Math.max(head, nq),
    nq,
    skipped,
    halted: halted || null,
    misdeliveries: misdeliveryTypes
      .map((type) => ({ type, rate: queue.misdeliveries[type] }))
      .filter(({ rate }) => rate > 0),
  };
}
