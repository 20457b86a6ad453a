import type { Message, Payment, WithdrawalDetails } from '../model/messages.ts';
import type { Cents } from '../model/money.ts';
import type { AccountId, Network, NodeId } from '../model/network.ts';
import { type Entry, type EntryKind, isForWithdrawal, withdrawalReference } from '../model/records.ts';
import type { Witness } from './history.ts';
import type { Acceptance } from './source.ts';
import type { Tally } from './tally.ts';

const owed = 1;
const done = -1;
type Side = typeof owed | typeof done;

/**
 * A duty is a ledger entry or a message that a node must write when it accepts a transfer or processes a message, in
 * that same transaction. So in any snapshot of one node each duty has been done exactly once, however far the other
 * nodes have got. Checking that at every node ties a transfer's entries to what was accepted.
 */
export class Duties implements Witness {
  readonly #network: Network;
  readonly #atClearing: ReadonlySet<AccountId>;
  readonly #tally: Tally;

  constructor(network: Network, accountsAtClearing: ReadonlySet<AccountId>, tally: Tally) {
    this.#network = network;
    this.#atClearing = accountsAtClearing;
    this.#tally = tally;
  }

  accepted(transfer: Acceptance): void {
    if (transfer.refusal) return;
    if (transfer.route !== 'holding') {
      this.#order('debit', transfer);
      this.#order('credit', transfer);
      return;
    }
    const { clearing, holding } = this.#network;
    this.#entry(owed, clearing, 'requested', transfer.id, holding.requested, transfer.amount);
    if (this.#atClearing.has(transfer.from)) {
      this.#leg(clearing, 'debit', transfer);
      this.#confirm(transfer);
    } else {
      this.#message(owed, clearing, 'debit-if-funded', transfer);
    }
  }

  processed(node: NodeId, message: Message): void {
    const { holding } = this.#network;
    switch (message.kind) {
      case 'debit':
      case 'credit':
      case 'refund':
        return this.#leg(node, message.kind, message);
      case 'debit-if-funded':
        return this.#message(owed, node, 'confirmed or refused', message);
      case 'confirmed':
        return this.#confirm(message);
      case 'refused':
        return this.#entry(owed, node, 'refused', message.id, holding.requested, -message.amount);
      case 'release':
        this.#entry(owed, node, 'released', message.id, holding.confirmed, -message.amount);
        return this.#order('credit', message);
      case 'bounced':
        return this.#order('refund', message);
      case 'paid':
      case 'cancelled':
        return this.#passOn(owed, node, message);
    }
  }

  sent(node: NodeId, message: Message): void {
    switch (message.kind) {
      case 'debit':
      case 'debit-if-funded':
      case 'credit':
      case 'release':
        return this.#message(done, node, message.kind, message);
      case 'confirmed':
        this.#leg(node, 'debit', message);
        return this.#message(done, node, 'confirmed or refused', message);
      case 'refused':
        return this.#message(done, node, 'confirmed or refused', message);
      case 'bounced':
        return this.#sendBack(node, message);
      case 'refund':
        // If the closed account is at the clearing bank itself, no `bounced` message is sent, only the refund.
        return this.#atClearing.has(message.to)
          ? this.#sendBack(node, message)
          : this.#message(done, node, 'refund', message);
      case 'paid':
      case 'cancelled':
        return this.#passOn(done, node, message);
    }
  }

  posted(node: NodeId, entry: Entry): void {
    if (!isForWithdrawal(entry)) this.#entry(done, node, entry.kind, entry.reference, entry.account, entry.amount);
  }

  /** Expects an entry at the clearing bank if it holds the account, and otherwise a message to the bank that does. */
  #order(kind: 'debit' | 'credit' | 'refund', payment: Payment): void {
    const { clearing } = this.#network;
    if (this.#atClearing.has(kind === 'credit' ? payment.to : payment.from)) this.#leg(clearing, kind, payment);
    else this.#message(owed, clearing, kind, payment);
  }

  #leg(node: NodeId, kind: 'debit' | 'credit' | 'refund', { id, from, to, amount }: Payment): void {
    this.#entry(owed, node, kind, id, kind === 'credit' ? to : from, kind === 'debit' ? -amount : amount);
  }

  #confirm(payment: Payment): void {
    const { clearing, holding } = this.#network;
    this.#entry(owed, clearing, 'confirmed', payment.id, holding.requested, -payment.amount);
    this.#entry(owed, clearing, 'confirmed', payment.id, holding.confirmed, payment.amount);
    this.#message(owed, clearing, 'release', payment);
  }

  /** Counts the credit as done, because a bank that cannot credit a closed account sends the money back instead. */
  #sendBack(node: NodeId, { id, to, amount }: Payment): void {
    this.#entry(done, node, 'credit', id, to, amount);
  }

  /** The clearing bank must forward each `paid` or `cancelled` message from an ATM to the account's bank. */
  #passOn(count: Side, node: NodeId, message: WithdrawalDetails & { kind: string }): void {
    if (node !== this.#network.clearing || message.bank === node) return;
    const { kind, account, amount } = message;
    this.#tally.add(
      { form: 'relay', node, kind, reference: withdrawalReference(message), account, payee: '', amount },
      count,
    );
  }

  #entry(count: Side, node: NodeId, kind: EntryKind, reference: string, account: AccountId, amount: Cents): void {
    this.#tally.add({ form: 'entry', node, kind, reference, account, payee: '', amount }, count);
  }

  #message(count: Side, node: NodeId, kind: string, { id, from, to, amount }: Payment): void {
    this.#tally.add({ form: 'message', node, kind, reference: id, account: from, payee: to, amount }, count);
  }
}
