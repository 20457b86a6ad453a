import { type Cents, formatCents } from '../model/money.ts';
import { type AccountId, type NodeId, nodesOf } from '../model/network.ts';
import { type Account, type Entry, isForWithdrawal } from '../model/records.ts';
import { type AuditViolation, type Findings, magnitude, moreOrLess } from './findings.ts';
import type { Witness } from './history.ts';
import type { Sample } from './sample.ts';

interface Sums {
  /** The account's row. Undefined if the snapshot holds only totals, or if the node has no such account. */
  readonly account: Account | undefined;
  /** The opening balance plus the amounts so far. */
  total: Cents;
  /** The running balance that the last entry gave. */
  running: Cents;
}

/** Checks that each entry's running balance follows from the last, and each account's balance from its entries. */
export class RunningBalances implements Witness {
  readonly #sample: Sample;
  readonly #findings: Findings;
  readonly #sums = new Map<NodeId, Map<AccountId, Sums>>();

  /** If `sample` lists the accounts, sums start at their opening balances, so every entry ever made must be given. */
  constructor(sample: Sample, findings: Findings) {
    this.#sample = sample;
    this.#findings = findings;
    for (const node of nodesOf(sample.network)) {
      const byAccount = new Map<AccountId, Sums>();
      for (const account of sample.of(node).details?.accounts ?? []) {
        byAccount.set(account.id, { account, total: account.opening, running: account.opening });
      }
      this.#sums.set(node, byAccount);
    }
  }

  posted(node: NodeId, entry: Entry): void {
    const sums = this.#sums.get(node)?.get(entry.account) ?? this.#begin(node, entry);
    const wanted = sums.running + entry.amount;
    if (entry.balance !== wanted) {
      const fault = `gives a running balance of ${formatCents(entry.balance)}, ${moreOrLess(entry.balance, wanted)} follows from the one before`;
      this.#blame('balance', node, entry, fault);
    }
    if (entry.balance < 0n && entry.amount < 0n && sums.account?.overdraft === false) {
      this.#blame('overdraft', node, entry, `leaves ${formatCents(entry.balance)}, but the account has no overdraft`);
    }
    sums.total += entry.amount;
    sums.running = entry.balance;
  }

  check(): void {
    for (const [node, byAccount] of this.#sums) {
      for (const sums of byAccount.values()) this.#checkEnd(node, sums);
      for (const entry of this.#sample.of(node).details?.strayEntries ?? []) {
        this.#blame(
          'gap',
          node,
          entry,
          `lies outside the ${this.#sample.of(node).entryCount} entries that ${node} has posted`,
        );
      }
    }
  }

  #checkEnd(node: NodeId, { account, total }: Sums): void {
    if (!account) return;
    const { id, balance } = account;
    if (balance !== total) {
      const message = `${id} at ${node} holds ${formatCents(balance)}, ${moreOrLess(balance, total)} its opening balance and entries add up to.`;
      this.#findings.add({ kind: 'balance', node, account: id, amount: magnitude(balance - total), message });
    }
  }

  #begin(node: NodeId, entry: Entry): Sums {
    if (this.#sample.of(node).details)
      this.#blame('balance', node, entry, `is on an account that ${node} does not hold`);
    const before = entry.balance - entry.amount;
    const sums = { account: undefined, total: before, running: before };
    this.#sums.get(node)?.set(entry.account, sums);
    return sums;
  }

  #blame(kind: AuditViolation['kind'], node: NodeId, entry: Entry, fault: string): void {
    const { position, account, reference, amount } = entry;
    const cause = isForWithdrawal(entry) ? 'withdrawal' : 'transfer';
    const message = `Entry ${position} at ${node} (${entry.kind} of ${formatCents(amount)} on ${account}, for ${cause} ${reference}) ${fault}.`;
    this.#findings.add({ kind, node, account, [cause]: reference, amount: magnitude(amount), message });
  }
}
