import { z } from 'zod';
import type { Books } from '../../../../shared/model/books.ts';
import { limits } from '../../../../shared/model/limits.ts';
import type { Payment, TransferMessage } from '../../../../shared/model/messages.ts';
import { type Cents, formatCents } from '../../../../shared/model/money.ts';
import type { AccountId, NodeId } from '../../../../shared/model/network.ts';
import type { Account, EntryKind } from '../../../../shared/model/records.ts';
import { Mistake, type OfferedBooks, taking } from './student.ts';

// The database operations that several labs offer to a student's code. Each change of a balance also writes an entry.

export const cents = z.bigint().min(-limits.maxOpeningCents).max(limits.maxOpeningCents);

export function paymentOf({ id, from, to, amount }: Payment): Payment {
  return { id, from, to, amount };
}

export interface LabPosting {
  readonly account: AccountId;
  readonly amount: Cents;
  readonly kind: EntryKind;
}

/** The sum for each account and kind, where that is not zero. */
export function netted(postings: readonly LabPosting[]): LabPosting[] {
  const sums = new Map<string, LabPosting>();
  for (const posting of postings) {
    const key = `${posting.kind} ${posting.account}`;
    sums.set(key, { ...posting, amount: posting.amount + (sums.get(key)?.amount ?? 0n) });
  }
  return [...sums.values()].filter(({ amount }) => amount !== 0n);
}

const accountArguments = z.tuple([z.string()]);
const postArguments = z.tuple([z.string(), cents]);

/**
 * What a student's function has posted so far. Nobody outside a transaction can see in which order or in how many
 * pieces that was done, so only its net effect is written and judged.
 */
export class Draft {
  readonly postings: LabPosting[] = [];
  readonly #books: Books;

  constructor(books: Books) {
    this.#books = books;
  }

  post(account: AccountId, amount: Cents, kind: EntryKind): void {
    this.#stored(account);
    this.postings.push({ account, amount, kind });
  }

  postMethod(kind: EntryKind): OfferedBooks['methods'][string] {
    return taking('books.post(account, amount), with cents as a bigint', postArguments, (id, amount) =>
      this.post(id, amount, kind),
    );
  }

  accountMethod(): OfferedBooks['methods'][string] {
    return taking('books.account(id)', accountArguments, (id) => {
      const { balance, overdraft, closed } = this.#stored(id);
      const posted = this.postings.reduce((sum, { account, amount }) => (account === id ? sum + amount : sum), 0n);
      return { id, balance: balance + posted, overdraft, closed };
    });
  }

  /** Writes the entries. A penalty is written last, because it depends on the balance that the withdrawal leaves. */
  write(reference: string, fail: (problem: string) => never): void {
    const postings = netted(this.postings).sort((a, b) => Number(a.kind === 'penalty') - Number(b.kind === 'penalty'));
    for (const { account, amount, kind } of postings) this.#books.post(account, amount, kind, reference);
    for (const { account } of postings) {
      const { balance, overdraft } = this.#stored(account);
      if (overdraft || balance >= 0n) continue;
      fail(`${account} has no overdraft, and this step would leave it at ${formatCents(balance)}`);
    }
  }

  #stored(id: AccountId): Account {
    const account = this.#books.findAccount(id);
    if (!account) throw new Mistake(`${this.#books.self} holds no account ${id} that this message concerns`);
    return account;
  }
}

export type PaymentKind = TransferMessage['kind'] | 'refused';

export const messageArguments = z.tuple([
  z.string(),
  z.object({ kind: z.string(), id: z.string(), from: z.string(), to: z.string(), amount: cents.positive() }),
]);

export const messageUsage = '(bank, { kind, ...payment }), with a positive amount';

/** `addresses` says which kinds of message this step may send, and which bank can act on each. */
export function checkMessage(
  payment: Payment,
  addresses: Partial<Record<PaymentKind, NodeId>>,
  [bank, message]: z.infer<typeof messageArguments>,
): Payment & { kind: PaymentKind } {
  const kind = message.kind as PaymentKind;
  if (!Object.hasOwn(addresses, kind)) {
    const allowed = Object.keys(addresses).map((each) => `'${each}'`);
    throw new Mistake(`This step can send ${allowed.join(' or ') || 'nothing'}, not '${kind}'`);
  }
  if (bank !== addresses[kind]) throw new Mistake(`This '${kind}' is for bank ${addresses[kind]}, not ${bank}`);
  if (message.id !== payment.id || message.from !== payment.from || message.to !== payment.to) {
    throw new Mistake('A message must keep the id, from and to of its payment');
  }
  return { kind, ...paymentOf(message) };
}
