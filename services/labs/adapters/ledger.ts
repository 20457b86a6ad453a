import { z } from 'zod';
import type { Books } from '../../../shared/model/books.ts';
import { limits } from '../../../shared/model/limits.ts';
import type { Payment, TransferMessage } from '../../../shared/model/messages.ts';
import { type Cents, formatCents } from '../../../shared/model/money.ts';
import type { AccountId, NodeId } from '../../../shared/model/network.ts';
import type { Account, EntryKind } from '../../../shared/model/records.ts';
import { type Desk, Mistake, taking } from './student.ts';

// What several labs let a student do to the books. A balance moves only together with its entry.

export const cents = z.bigint().min(-limits.maxOpeningCents).max(limits.maxOpeningCents);

export function paymentOf({ id, from, to, amount }: Payment): Payment {
  return { id, from, to, amount };
}

function accountAt(books: Books, id: AccountId): Account {
  const account = books.findAccount(id);
  if (!account) throw new Mistake(`${books.self} holds no account ${id} that this message concerns`);
  return account;
}

export function post(books: Books, id: AccountId, amount: Cents, kind: EntryKind, reference: string): void {
  const { balance, overdraft } = accountAt(books, id);
  if (!overdraft && balance + amount < 0n) {
    throw new Mistake(`${id} has no overdraft, and this would leave it at ${formatCents(balance + amount)}`);
  }
  if (amount !== 0n) books.post(id, amount, kind, reference);
}

export function accountMethod(books: Books): Desk['methods'][string] {
  return taking('books.account(id)', z.tuple([z.string()]), (id) => {
    const { balance, overdraft, closed } = accountAt(books, id);
    return { id, balance, overdraft, closed };
  });
}

const postArguments = z.tuple([z.string(), cents]);

export function postMethod(books: Books, kind: EntryKind, reference: string): Desk['methods'][string] {
  return taking('books.post(account, amount), with cents as a bigint', postArguments, (id, amount) =>
    post(books, id, amount, kind, reference),
  );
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
