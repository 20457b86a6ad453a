import type { Books } from '../../../../../shared/model/books.ts';
import type { Node } from '../../../../../shared/model/node.ts';
import type { Transfer } from '../../../../../shared/model/records.ts';
import type { Outcome, TransferRequest } from '../../../../../shared/model/requests.ts';
import {
  acceptTransfer,
  planTransfer,
  refusalOnTheSpot,
} from '../../../../../shared/protocol/outbox/write-debit-and-credit.ts';
import { type Handlers, productionHandlers } from '../../../../../shared/protocol/protocol.ts';
import { paymentOf } from '../../adapters/ledger.ts';
import { awaitedSeq, recordStepOnce, runStep } from '../../adapters/payment-step.ts';
import { type Rule, ruleHandlers, withDecision } from '../../adapters/rules.ts';
import type { StudentCode } from '../../adapters/student.ts';

const kinds = ['debit-if-funded', 'confirmed', 'refused', 'release', 'credit'] as const;

/** Lab 6. The student writes the steps of the holding route. */
export function holdingAdapter(student: StudentCode): Partial<Handlers> {
  function accept(node: Node, books: Books, request: TransferRequest): Outcome<Transfer> {
    const plan = planTransfer(books, request);
    const holds = 'route' in plan && plan.route === 'holding';
    if (!holds || books.findTransfer(request.id) || refusalOnTheSpot(books, request, plan)) {
      return acceptTransfer(books, request);
    }
    const seqs = runStep(student, node, books, { name: 'onRequest', entry: 'requested', kinds }, request);
    const record = books.recordTransfer({
      ...paymentOf(request),
      route: 'holding',
      memo: request.memo ?? null,
      payerBank: plan.payer.bank,
      payeeBank: plan.payee.bank,
      refusal: null,
      debitSeq: seqs.get('debit-if-funded') ?? null,
      creditSeq: seqs.get('credit') ?? null,
    });
    return { record, replayed: false };
  }

  const rule: Rule = (node, books, message) => {
    if (message.kind === 'debit-if-funded') {
      runStep(student, node, books, { name: 'onDebit', entry: 'debit', kinds }, message);
    } else if (message.kind === 'confirmed') {
      runStep(student, node, books, { name: 'onConfirmed', entry: 'confirmed', kinds }, message);
    } else if (message.kind === 'refused') {
      runStep(student, node, books, { name: 'onRefused', entry: 'refused', kinds }, message);
      recordStepOnce(books, { transfer: message.id, kind: 'refused', seq: null, reason: message.reason });
    } else if (message.kind === 'release') {
      const seqs = runStep(student, node, books, { name: 'onRelease', entry: 'released', kinds }, message);
      const seq = awaitedSeq(books, seqs.get('credit'), message.to);
      recordStepOnce(books, { transfer: message.id, kind: 'released', seq, reason: null });
    } else {
      return false;
    }
    return true;
  };

  return {
    ...ruleHandlers(rule),
    submit: (node, requests) =>
      withDecision(productionHandlers.submit(node, requests), (books) =>
        requests.map((request) => accept(node, books, request)),
      ),
  };
}
