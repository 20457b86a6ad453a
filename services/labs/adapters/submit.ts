import { z } from 'zod';
import type { Books } from '../../../shared/model/books.ts';
import { type Handler, read, reply, transact } from '../../../shared/model/effects.ts';
import type { TransferMessage } from '../../../shared/model/messages.ts';
import type { NodeId } from '../../../shared/model/network.ts';
import type { Node } from '../../../shared/model/node.ts';
import type { Transfer } from '../../../shared/model/records.ts';
import type { TransferRequest } from '../../../shared/model/requests.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';
import { needsOfTransfers } from '../../../shared/protocol/rules/needs.ts';
import { replay } from '../../../shared/protocol/rules/requests.ts';
import { planTransfer } from '../../../shared/protocol/rules/transfers.ts';
import { checkMessage, messageArguments, messageUsage, paymentOf } from './ledger.ts';
import { type Desk, type Effects, Mistake, type Student, taking } from './student.ts';

const keyArguments = z.tuple([z.string()]);
const recordArguments = z.tuple([z.object({ id: z.string() })]);
const replyArguments = z.tuple([z.enum(['accepted', 'replayed', 'key-reused'])]);

/** Labs 1 and 2. The student takes direct transfers between two other banks, one request at a time. */
export function submitAdapter(student: Student, { canPublish }: { canPublish: boolean }): Partial<Handlers> {
  function* submitOne(node: Node, request: TransferRequest, payerBank: NodeId, payeeBank: NodeId): Handler {
    const needs = needsOfTransfers(node, [request]);
    const seqs = new Map<string, number>();
    let answered = false;
    let stored: Transfer | undefined;

    /** A leg that has not been enqueued yet is expected next, so that the transfer does not read as settled. */
    const fields = (nextIn: (bank: NodeId) => number): Omit<Transfer, 'position'> => ({
      ...paymentOf(request),
      route: 'direct',
      memo: request.memo ?? null,
      payerBank,
      payeeBank,
      refusal: null,
      debitSeq: seqs.get('debit') ?? nextIn(payerBank),
      creditSeq: seqs.get('credit') ?? nextIn(payeeBank),
    });

    const enqueue = (books: Books, name: string): Desk['methods'][string] =>
      taking(name + messageUsage, messageArguments, (...args) => {
        const message = checkMessage(request, { debit: payerBank, credit: payeeBank }, args);
        seqs.set(message.kind, books.enqueue(args[0], message as TransferMessage));
      });

    const checkKey = (id: string): void => {
      if (id !== request.id) throw new Mistake(`This request's key is ${request.id}, not ${id}`);
    };

    const findTransfer = (books: Books): Desk['methods'][string] =>
      taking('books.findTransfer(request.id)', keyArguments, (id) => {
        checkKey(id);
        const earlier = books.findTransfer(id);
        return earlier && paymentOf(earlier);
      });

    const effects: Effects = {
      *read(_, decide) {
        const books = yield* read(needs);
        stored = books.findTransfer(request.id);
        decide({ methods: { findTransfer: findTransfer(books) } });
      },
      *transact(_, decide) {
        yield* transact('submit', needs, (books) => {
          let recording = false;
          const recordTransfer = taking('books.recordTransfer(request)', recordArguments, ({ id }) => {
            checkKey(id);
            recording = true;
          });
          const methods = {
            findTransfer: findTransfer(books),
            enqueue: enqueue(books, 'books.enqueue'),
            recordTransfer,
          };
          const turn = decide({ methods });
          // Saved last, when the legs have their numbers. A key that is on record keeps its first transfer.
          stored = books.findTransfer(request.id);
          if (recording) stored ??= books.recordTransfer(fields((bank) => books.link(bank).head + 1));
          return turn;
        });
      },
      *publish(args) {
        if (!canPublish) throw new Mistake('publish is not part of this lab');
        // The best broker there could be: it never loses a message. It still commits apart from the database.
        yield* transact('submit', needs, (books) => enqueue(books, 'publish')(args));
      },
      reply: taking("reply('accepted'), reply('replayed') or reply('key-reused')", replyArguments, function* (answer) {
        if (answered) throw new Mistake('This request has been answered already. Is a return missing?');
        answered = true;
        const record = stored ?? { ...fields(() => 0), position: 0 };
        yield* reply([answer === 'accepted' ? { record, replayed: false } : replay(record, answer === 'replayed')]);
      }),
    };

    yield* student.handle(node, 'submit', [{ ...paymentOf(request), payerBank, payeeBank }], effects);
    if (!answered) student.fail('submit returned without a reply, so its caller would wait for ever');
  }

  return {
    *submit(node, requests) {
      for (const request of requests) {
        const plan = planTransfer(yield* read(needsOfTransfers(node, [request])), request);
        const direct = 'route' in plan && plan.route === 'direct' && !plan.payer.closed;
        if (direct && plan.payer.bank !== node.id && plan.payee.bank !== node.id) {
          yield* submitOne(node, request, plan.payer.bank, plan.payee.bank);
        } else {
          yield* productionHandlers.submit(node, [request]);
        }
      }
    },
  };
}
