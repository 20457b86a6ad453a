import type { Message } from '../model/messages.ts';
import { type Cents, formatCents } from '../model/money.ts';
import type { AccountId, Atm, NodeId } from '../model/network.ts';
import { withdrawalReference } from '../model/records.ts';
import type { Findings } from './findings.ts';
import type { Witness } from './history.ts';
import type { Sample } from './sample.ts';

/** Cash that an ATM paid without its bank's approval. A time here is how many messages the ATM had enqueued. */
interface OfflinePayment {
  readonly atm: NodeId;
  readonly account: AccountId;
  readonly amount: Cents;
  paidAt: number;
  confirmedAt: number;
}

/** Checks that no ATM's unapproved, unconfirmed payments ever passed its limit. The sample must have `details`. */
export class OfflineLimits implements Witness {
  readonly #sample: Sample;
  readonly #payments = new Map<string, OfflinePayment>();
  readonly #advancesPassed = new Map<NodeId, number>();

  constructor(sample: Sample) {
    this.#sample = sample;
    for (const { id: atm } of sample.network.atms) {
      for (const { id, account, amount, mode } of sample.of(atm).details?.dispensed ?? []) {
        const payment = { atm, account, amount, paidAt: 0, confirmedAt: Number.POSITIVE_INFINITY };
        if (mode === 'partition') this.#payments.set(withdrawalReference({ atm, id }), payment);
      }
    }
  }

  sent(node: NodeId, message: Message, seq: number): void {
    const payment = message.kind === 'paid' && this.#payments.get(withdrawalReference(message));
    if (payment && payment.atm === node) payment.paidAt = seq;
  }

  processed(node: NodeId, message: Message, seq: number): void {
    const payment = message.kind === 'posted' && this.#payments.get(withdrawalReference(message));
    if (!payment || payment.atm !== node) return;
    const advances = this.#sample.of(node).details?.advances ?? [];
    let passed = this.#advancesPassed.get(node) ?? 0;
    while ((advances[passed]?.nq ?? seq) < seq) passed += 1;
    this.#advancesPassed.set(node, passed);
    // If the time of the confirmation was not recorded, it is assumed to have come as early as possible.
    payment.confirmedAt = advances[passed]?.head ?? 0;
  }

  check(findings: Findings): void {
    for (const atm of this.#sample.network.atms) this.#checkAtm(atm, findings);
  }

  #checkAtm({ id: node, offlineLimit }: Atm, findings: Findings): void {
    const changes = [...this.#payments]
      .filter(([, payment]) => payment.atm === node)
      .flatMap(([withdrawal, { account, amount, paidAt, confirmedAt }]) => [
        { at: paidAt, withdrawal, account, amount },
        { at: Math.min(Math.max(paidAt, confirmedAt) + 0.5, Number.MAX_VALUE), withdrawal, account, amount: -amount },
      ])
      .sort((one, other) => one.at - other.at);
    const unconfirmed = new Map<AccountId, Cents>();
    for (const { withdrawal, account, amount } of changes) {
      const total = (unconfirmed.get(account) ?? 0n) + amount;
      unconfirmed.set(account, total);
      if (amount < 0n || total <= offlineLimit) continue;
      const fault = `brought what ${node} had paid offline from ${account} to ${formatCents(total)}`;
      const message = `Withdrawal ${withdrawal} of ${formatCents(amount)} ${fault}, over its limit of ${formatCents(offlineLimit)}.`;
      findings.add({ kind: 'offline-limit', node, account, withdrawal, amount, message });
    }
  }
}
