import type { Property } from '../../../../shared/model/guarantees.ts';
import type { LabId } from '../../labs.ts';

type Expectations = Partial<Record<Property, string>>;

const inAnyLab: Expectations = {
  'exactly-once': 'each transfer takes its amount from the payer once, and gives it to the payee once.',
  answers: "the reply is 'accepted' for a new transfer that has been committed, and 'replayed' for a repeat of it.",
  order: 'a bank applies message 1, then 2, then 3, and its NQ counts exactly those that it has applied.',
  status: 'a transfer ends only when its money has moved, or when it is certain that it never will.',
  conservation: 'each transaction takes from somewhere whatever it adds, so that the total never changes.',
  progress: 'once nothing fails any more, every caller gets an answer and every message is dealt with.',
};

const byLab: Partial<Record<LabId, Expectations>> = {
  idempotency: {
    answers:
      "the reply is 'accepted' once a new transfer is committed, 'replayed' for a repeat, and 'key-reused' for another transfer under its key.",
  },
  relay: { progress: 'the relay keeps trying until an answer shows that every message has been processed.' },
  holding: {
    'exactly-once': 'a transfer either moves its amount from the payer to the payee, or is refused and moves nothing.',
    funds: 'the payee is paid only after the payer has been debited.',
    refusals: "a transfer is refused only if the payer's balance is less than its amount.",
    holding: 'the payer needs the whole amount, without an overdraft, and A4 holds just what is taken and not sent on.',
    progress: 'every transfer ends in onRelease or onRefused, and leaves A3 and A4 empty.',
  },
  returns: {
    'exactly-once': 'the payer is debited once. Then an open payee is credited, or else the payer is refunded in full.',
    status: 'a payment that has bounced goes back to its payer.',
    refusals: 'a credit is sent back only if its account is closed.',
    progress: 'a credit to a closed account bounces once and is refunded once. No message goes round for ever.',
  },
  atm: {
    withdrawals: 'the bank debits all the cash that an ATM has paid, exactly once, whatever the balance.',
    penalty: 'each debit in onPaid that leaves the balance below zero costs one penalty, and nothing else does.',
    funds: 'an ATM that is alone pays only from an open account that has an overdraft.',
    'offline-limit':
      'the cash that an ATM has paid alone, and that the bank has not dealt with, stays within the limit.',
    refusals:
      'an ATM that is alone pays up to and including its limit, which is freed as the bank deals with each payment.',
    progress: 'when the bank has dealt with a payment, it no longer counts against the limit.',
  },
};

/** What should have happened, in a student's words, by the guarantee that a run broke. An error explains itself. */
export function expectations(labId: LabId): Expectations {
  return { ...inAnyLab, ...byLab[labId] };
}
