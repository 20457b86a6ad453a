import { closeAccount } from '../../../../../shared/protocol/accounts.ts';
import type { Handlers } from '../../../../../shared/protocol/protocol.ts';
import { awaitedSeq, recordStepOnce, runStep } from '../../adapters/payment-step.ts';
import { type Rule, ruleHandlers } from '../../adapters/rules.ts';
import type { StudentCode } from '../../adapters/student.ts';

/** Lab 7. The student writes both legs of a transfer, and the way back. */
export function returnsAdapter(student: StudentCode): Partial<Handlers> {
  const rule: Rule = (node, books, message) => {
    if (message.kind === 'debit') {
      runStep(student, node, books, { name: 'onDebit', entry: 'debit', kinds: [] }, message);
    } else if (message.kind === 'credit') {
      runStep(student, node, books, { name: 'onCredit', entry: 'credit', kinds: ['bounced'] }, message);
    } else if (message.kind === 'bounced') {
      const seqs = runStep(
        student,
        node,
        books,
        { name: 'onBounced', entry: 'refund', kinds: ['refund', 'credit'] },
        message,
      );
      const seq = awaitedSeq(books, seqs.get('refund'), message.from);
      recordStepOnce(books, { transfer: message.id, kind: 'bounced', seq, reason: 'payee-closed' });
    } else if (message.kind === 'refund') {
      runStep(student, node, books, { name: 'onRefund', entry: 'refund', kinds: ['bounced'] }, message);
    } else {
      return false;
    }
    return true;
  };

  return {
    ...ruleHandlers(rule),
    // The handout lets an account close at any moment. In its queue a closing is always behind the payer's debits,
    // so here it takes effect as soon as the bank has it in hand.
    receive: (node, range) =>
      ruleHandlers((_, books, message) => {
        for (const { message: later } of message.kind === 'debit' ? range.messages : []) {
          if (later.kind === 'close' && 'from' in message && later.account === message.from) closeAccount(books, later);
        }
        return rule(node, books, message);
      }).receive(node, range),
  };
}
