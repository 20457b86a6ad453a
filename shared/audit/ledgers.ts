import { type Cents, formatCents } from '../model/money.ts';
import { type AccountId, type NodeId, nodesOf } from '../model/network.ts';
import type { ChainedEntry, Entry } from '../model/records.ts';
import { type Findings, magnitude, moreOrLess, type Violation } from './findings.ts';
import type { Witness } from './history.ts';
import type { Sample } from './sample.ts';
import type { Details } from './source.ts';

interface Statement {
  /** Unknown in a sample with no details. */
  readonly account: Details['accounts'][number] | undefined;
  /** The opening balance plus the amounts so far. */
  total: Cents;
  /** The running balance that the last entry gave. */
  running: Cents;
  /** The position of the last entry. */
  last: number;
}

export function isForWithdrawal({ kind }: Entry): boolean {
  return kind === 'withdrawal' || kind === 'reversal' || kind === 'penalty' || kind === 'cash';
}

function entryOrNone(position: number): string {
  return position === 0 ? 'no entry' : `entry ${position}`;
}

/** Each entry follows from the one before, and each balance from its entries. */
export class Ledgers implements Witness {
  readonly #sample: Sample;
  readonly #findings: Findings;
  readonly #statements = new Map<NodeId, Map<AccountId, Statement>>();

  /** A sample with details is checked from the opening balances, so the whole history must follow. */
  constructor(sample: Sample, findings: Findings) {
    this.#sample = sample;
    this.#findings = findings;
    for (const node of nodesOf(sample.network)) {
      const statements = new Map<AccountId, Statement>();
      for (const account of sample.of(node).details?.accounts ?? []) {
        statements.set(account.id, { account, total: account.opening, running: account.opening, last: 0 });
      }
      this.#statements.set(node, statements);
    }
  }

  posted(node: NodeId, entry: Entry | ChainedEntry): void {
    const statement = this.#statements.get(node)?.get(entry.account) ?? this.#begin(node, entry);
    const wanted = statement.running + entry.amount;
    if (entry.balance !== wanted) {
      const fault = `gives a running balance of ${formatCents(entry.balance)}, ${moreOrLess(entry.balance, wanted)} follows from the one before`;
      this.#blame('balance', node, entry, fault);
    }
    if (entry.balance < 0n && entry.amount < 0n && statement.account?.overdraft === false) {
      this.#blame('overdraft', node, entry, `leaves ${formatCents(entry.balance)}, but the account has no overdraft`);
    }
    if ('previous' in entry && entry.previous !== statement.last) {
      this.#blame(
        'gap',
        node,
        entry,
        `follows ${entryOrNone(entry.previous)} on its statement, not ${entryOrNone(statement.last)}`,
      );
    }
    statement.last = entry.position;
    statement.total += entry.amount;
    statement.running = entry.balance;
  }

  check(): void {
    for (const [node, statements] of this.#statements) {
      for (const statement of statements.values()) this.#checkEnd(node, statement);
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

  #checkEnd(node: NodeId, { account, total, last }: Statement): void {
    if (!account) return;
    const { id, balance, lastEntry = last } = account;
    if (balance !== total) {
      const message = `${id} at ${node} holds ${formatCents(balance)}, ${moreOrLess(balance, total)} its opening balance and entries add up to.`;
      this.#findings.add({ kind: 'balance', node, account: id, amount: magnitude(balance - total), message });
    }
    if (lastEntry !== last) {
      const message = `${id} at ${node} names ${entryOrNone(lastEntry)} as its last, but ${entryOrNone(last)} is.`;
      this.#findings.add({ kind: 'gap', node, account: id, message });
    }
  }

  #begin(node: NodeId, entry: Entry | ChainedEntry): Statement {
    if (this.#sample.of(node).details)
      this.#blame('balance', node, entry, `is on an account that ${node} does not hold`);
    const before = entry.balance - entry.amount;
    const statement = {
      account: undefined,
      total: before,
      running: before,
      last: 'previous' in entry ? entry.previous : 0,
    };
    this.#statements.get(node)?.set(entry.account, statement);
    return statement;
  }

  #blame(kind: Violation['kind'], node: NodeId, entry: Entry, fault: string): void {
    const { position, account, reference, amount } = entry;
    const cause = isForWithdrawal(entry) ? 'withdrawal' : 'transfer';
    const message = `Entry ${position} at ${node} (${entry.kind} of ${formatCents(amount)} on ${account}, for ${cause} ${reference}) ${fault}.`;
    this.#findings.add({ kind, node, account, [cause]: reference, amount: magnitude(amount), message });
  }
}
