import { z } from 'zod';
import type { Books } from '../../../../shared/model/books.ts';
import type { Payment } from '../../../../shared/model/messages.ts';
import type { NodeId } from '../../../../shared/model/network.ts';
import type { Node } from '../../../../shared/model/node.ts';
import type { EntryKind, TransferStep } from '../../../../shared/model/records.ts';
import { dispatch } from '../../../../shared/protocol/apply/message-effects.ts';
import { checkMessage, Draft, messageArguments, messageUsage, type PaymentKind, paymentOf } from './ledger.ts';
import { Mistake, type StudentCode, taking } from './student.ts';

const accountArguments = z.tuple([z.string()]);

function bankOf(books: Books, account: string): NodeId {
  const listing = books.findListing(account);
  if (listing) return listing.bank;
  throw new Mistake(
    `Only the clearing bank has a directory, and only of the payment's accounts: ${account} is unknown`,
  );
}

/**
 * Says which kinds of message this bank may send, and to whom. The clearing bank sends debits and credits to the other
 * banks, and they send replies to it.
 */
function addressesAt(books: Books, { from, to }: Payment): Partial<Record<PaymentKind, NodeId>> {
  const { clearing } = books.network;
  if (books.self !== clearing) return { confirmed: clearing, refused: clearing, bounced: clearing };
  const payerBank = bankOf(books, from);
  return { 'debit-if-funded': payerBank, refund: payerBank, credit: bankOf(books, to), release: clearing };
}

/**
 * Labs 6 and 7: runs one of the student's steps of a payment. Its entries get the kind `entry`.
 * Returns the number that each kind of message got, or null if it took effect at this bank.
 */
export function runStep(
  student: StudentCode,
  node: Node,
  books: Books,
  { name, entry, kinds }: { name: string; entry: EntryKind; kinds: readonly PaymentKind[] },
  payment: Payment,
): Map<PaymentKind, number | null> {
  const addresses = Object.entries(addressesAt(books, payment)).filter(([kind]) => kinds.includes(kind as PaymentKind));
  const draft = new Draft(books);
  const outgoing: [NodeId, ReturnType<typeof checkMessage>][] = [];
  student.rule(node, name, [paymentOf(payment)], {
    values: { clearing: books.network.clearing, holding: books.network.holding },
    methods: {
      account: draft.accountMethod(),
      bankOf: taking('books.bankOf(account)', accountArguments, (account) => bankOf(books, account)),
      post: draft.postMethod(entry),
      enqueue: taking(`books.enqueue${messageUsage}`, messageArguments, (...args) => {
        outgoing.push([args[0], checkMessage(payment, Object.fromEntries(addresses), args)]);
      }),
    },
  });
  draft.write(payment.id, (problem) => student.fail(node, name, problem));

  // After the entries, since a message to this very bank takes effect at once.
  const seqs = new Map<PaymentKind, number | null>();
  for (const [bank, { kind, ...fields }] of outgoing) {
    if (kind === 'release') {
      books.enqueue(books.self, { kind, ...fields });
    } else if (kind === 'refused') {
      const reason = books.findAccount(payment.from)?.closed ? 'payer-closed' : 'insufficient-funds';
      dispatch(books, bank, { kind, ...fields, reason });
    } else {
      seqs.set(kind, dispatch(books, bank, { kind, ...fields }));
    }
  }
  return seqs;
}

/** A transfer's status is derived from its steps. A student's code may cause one twice; the table takes one. */
export function recordStepOnce(books: Books, step: TransferStep): void {
  if (!books.stepsOf(step.transfer).some(({ kind }) => kind === step.kind)) books.recordStep(step);
}

/**
 * The message number that the transfer's status will wait for. If the student's code sent no message, it is the last
 * number in the queue.
 */
export function awaitedSeq(books: Books, sent: number | null | undefined, account: string): number | null {
  const bank = bankOf(books, account);
  return bank === books.self ? null : (sent ?? books.link(bank).head);
}
