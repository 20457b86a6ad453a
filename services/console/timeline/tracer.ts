import type { QueuePosition, TimelineStep, TimelineView } from '../../../shared/api/timeline.ts';
import type { Message } from '../../../shared/model/messages.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { type AccountId, type Network, type NodeId, queueName } from '../../../shared/model/network.ts';
import type { Transfer } from '../../../shared/model/records.ts';
import { DatabaseUnreachable, type NodeDatabases } from '../databases.ts';
import { acceptedAt, findProcessing, findReply, findStep, type Processing } from './history.ts';

interface Sent extends QueuePosition {
  readonly from: NodeId;
  readonly to: NodeId;
}

interface Movement {
  readonly outOf?: AccountId;
  readonly into?: AccountId;
}

/** One local transaction, while it is being pieced together. */
interface Transaction {
  readonly node: NodeId;
  readonly at: Date;
  /** Never before its cause, even if the databases' clocks disagree. */
  readonly orderMs: number;
  readonly processed: Sent | null;
  action: TimelineStep['action'];
  readonly deeds: string[];
  readonly postings: TimelineStep['postings'];
  readonly enqueued: Sent[];
}

/** Follows one transfer from its acceptance, message by message, through the nodes' databases. */
export class Tracer {
  readonly #network: Network;
  readonly #databases: NodeDatabases;
  readonly #transfer: Transfer;
  readonly #amount: string;
  readonly #transactions: Transaction[] = [];
  readonly #waiting: Sent[] = [];
  readonly #unreachable = new Set<NodeId>();

  constructor(network: Network, databases: NodeDatabases, transfer: Transfer) {
    this.#network = network;
    this.#databases = databases;
    this.#transfer = transfer;
    this.#amount = formatCents(transfer.amount);
  }

  async trace(): Promise<Omit<TimelineView, 'transfer'>> {
    await this.#accept();
    const position = ({ queue, seq, kind }: Sent): QueuePosition => ({ queue, seq, kind });
    return {
      steps: this.#transactions
        .sort((one, other) => one.orderMs - other.orderMs)
        .map(({ node, at, action, deeds, postings, processed, enqueued }) => ({
          node,
          at: at.toISOString(),
          action,
          description: deeds.join('; '),
          postings,
          processed: processed && position(processed),
          enqueued: enqueued.map(position),
        })),
      waiting: this.#waiting.map((sent) => ({ ...position(sent), node: sent.to })),
      unreachable: [...this.#unreachable],
    };
  }

  async #accept(): Promise<void> {
    const { clearing, holding } = this.#network;
    const { id, route, refusal, payerBank, payeeBank, debitSeq, creditSeq } = this.#transfer;
    const accepted = this.#begin(clearing, await acceptedAt(this.#databases, clearing, id), 'accepted');
    if (refusal) return this.#refuse(accepted, refusal);
    accepted.deeds.push(`accepted by the ${route} route`);
    if (route === 'holding') {
      this.#post(accepted, `put ${this.#amount} in ${holding.requested}`, { into: holding.requested });
      return this.#dispatch(accepted, payerBank, 'debit-if-funded', debitSeq);
    }
    await this.#dispatch(accepted, payerBank, 'debit', debitSeq);
    await this.#dispatch(accepted, payeeBank, 'credit', creditSeq);
  }

  /** As in the protocol, a message for the node itself has no number and takes effect in the same transaction. */
  async #dispatch(cause: Transaction, to: NodeId, kind: Message['kind'], seq: number | null): Promise<void> {
    if (seq === null) return this.#apply(cause, kind);
    const sent: Sent = { queue: queueName(this.#network, cause.node, to), seq, kind, from: cause.node, to };
    cause.enqueued.push(sent);
    try {
      const processing = await findProcessing(this.#databases, to, sent.from, seq);
      if (processing)
        return await this.#apply(this.#begin(to, processing.at, 'accepted', cause, sent), kind, processing);
    } catch (error) {
      if (!(error instanceof DatabaseUnreachable)) throw error;
      this.#unreachable.add(error.node);
    }
    this.#waiting.push(sent);
  }

  /** `processing` is missing for a leg at the clearing bank that needed no message. */
  async #apply(transaction: Transaction, kind: Message['kind'], processing?: Processing): Promise<void> {
    const { clearing, holding } = this.#network;
    const { requested, confirmed } = holding;
    const { id, from, to, payerBank } = this.#transfer;
    const did = (action: Transaction['action'], deed: string, movement: Movement = {}): void => {
      if (processing) transaction.action = action;
      this.#post(transaction, deed, movement);
    };
    const replyAmong = async (...kinds: Message['kind'][]) =>
      processing && findReply(this.#databases, transaction.node, clearing, processing, id, kinds);

    if (kind === 'debit') return did('debited', `debited ${from} by ${this.#amount}`, { outOf: from });
    if (kind === 'refund') return did('refunded', `refunded ${this.#amount} to ${from}`, { into: from });
    if (kind === 'refused')
      return did('refused', `took ${this.#amount} back out of ${requested}`, { outOf: requested });
    if (kind === 'confirmed') {
      did('confirmed', `moved ${this.#amount} from ${requested} to ${confirmed}`, {
        outOf: requested,
        into: confirmed,
      });
      return this.#release(transaction);
    }
    if (kind === 'bounced') {
      const step = await findStep(this.#databases, clearing, id, 'bounced');
      did('bounced', `sent ${this.#amount} back to ${from}`);
      return step && this.#dispatch(transaction, payerBank, 'refund', step.seq);
    }
    if (kind === 'debit-if-funded') {
      const reply = await replyAmong('confirmed', 'refused');
      if (reply?.message.kind === 'refused') this.#refuse(transaction, reply.message.reason);
      else did('debited', `found the funds and debited ${from} by ${this.#amount}`, { outOf: from });
      return this.#dispatch(transaction, clearing, reply?.message.kind ?? 'confirmed', reply?.seq ?? null);
    }
    // What is left is a credit.
    const bounce = processing ? await replyAmong('bounced') : await findStep(this.#databases, clearing, id, 'bounced');
    if (!bounce) return did('credited', `credited ${to} with ${this.#amount}`, { into: to });
    did('bounced', `found ${to} closed`);
    return this.#dispatch(transaction, clearing, 'bounced', processing ? bounce.seq : null);
  }

  async #release(cause: Transaction): Promise<void> {
    const { clearing, holding } = this.#network;
    const step = await findStep(this.#databases, clearing, this.#transfer.id, 'released');
    if (!step) return;
    const released = this.#begin(clearing, step.at, 'released', cause);
    this.#post(released, `released ${this.#amount} from ${holding.confirmed}`, { outOf: holding.confirmed });
    await this.#dispatch(released, this.#transfer.payeeBank, 'credit', step.seq);
  }

  #post(transaction: Transaction, deed: string, { outOf, into }: Movement): void {
    transaction.deeds.push(deed);
    if (outOf) transaction.postings.push({ account: outOf, amount: `-${this.#amount}` });
    if (into) transaction.postings.push({ account: into, amount: this.#amount });
  }

  #refuse(transaction: Transaction, reason: string): void {
    transaction.action = 'refused';
    transaction.deeds.push(`refused (${reason})`);
  }

  #begin(node: NodeId, at: Date, action: Transaction['action'], cause?: Transaction, processed?: Sent): Transaction {
    const orderMs = Math.max(at.getTime(), cause?.orderMs ?? 0);
    const transaction = {
      node,
      at,
      orderMs,
      action,
      processed: processed ?? null,
      deeds: [],
      postings: [],
      enqueued: [],
    };
    this.#transactions.push(transaction);
    return transaction;
  }
}
