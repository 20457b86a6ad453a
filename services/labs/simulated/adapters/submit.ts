import { z } from 'zod';
import { type Handler, read, reply } from '../../../../shared/model/effects.ts';
import type { Payment, TransferMessage } from '../../../../shared/model/messages.ts';
import type { NodeId } from '../../../../shared/model/network.ts';
import type { Node } from '../../../../shared/model/node.ts';
import type { Transfer } from '../../../../shared/model/records.ts';
import type { TransferRequest } from '../../../../shared/model/requests.ts';
import { planTransfer } from '../../../../shared/protocol/outbox/write-debit-and-credit.ts';
import { type Handlers, productionHandlers } from '../../../../shared/protocol/protocol.ts';
import { readSetOfTransfers } from '../../../../shared/protocol/read-sets.ts';
import { replay } from '../../../../shared/protocol/requests.ts';
import { checkMessage, messageArguments, messageUsage, paymentOf } from './ledger.ts';
import {
  type Effects,
  Mistake,
  type OfferedBooks,
  type StudentCode,
  studentRead,
  studentTransact,
  taking,
} from './student.ts';

const keyArguments = z.tuple([z.string()]);
const recordArguments = z.tuple([z.object({ id: z.string(), from: z.string(), to: z.string(), amount: z.bigint() })]);
const replyArguments = z.tuple([z.enum(['accepted', 'replayed', 'key-reused'])]);

/** Labs 1 and 2. The student takes direct transfers between two other banks, one request at a time. */
export function submitAdapter(student: StudentCode, { canPublish }: { canPublish: boolean }): Partial<Handlers> {
  function* submitOne(node: Node, request: TransferRequest, payerBank: NodeId, payeeBank: NodeId): Handler {
    const readSet = readSetOfTransfers(node, [request]);
    let seqs = new Map<string, number>();
    let answered = false;
    let stored: Transfer | undefined;

    /**
     * A debit or credit that has not been enqueued yet is given the queue's next number, so that the transfer is not
     * reported as settled.
     */
    const fields = (numbers: Map<string, number>, nextIn: (bank: NodeId) => number): Omit<Transfer, 'position'> => ({
      ...paymentOf(request),
      route: 'direct',
      memo: request.memo ?? null,
      payerBank,
      payeeBank,
      refusal: null,
      debitSeq: numbers.get('debit') ?? nextIn(payerBank),
      creditSeq: numbers.get('credit') ?? nextIn(payeeBank),
    });

    type Outgoing = readonly [NodeId, TransferMessage];
    const outgoing = (name: string): ((args: unknown[]) => Outgoing) =>
      taking(name + messageUsage, messageArguments, (...args) => {
        return [args[0], checkMessage(request, { debit: payerBank, credit: payeeBank }, args) as TransferMessage];
      });

    const checkKey = (id: string): void => {
      if (id !== request.id) throw new Mistake(`This request's key is ${request.id}, not ${id}`);
    };

    const findTransfer = (found: () => Payment | undefined): OfferedBooks['methods'][string] =>
      taking('books.findTransfer(request.id)', keyArguments, (id) => {
        checkKey(id);
        const earlier = found();
        return earlier && paymentOf(earlier);
      });

    /** What a transaction saw and wrote holds only once it is known to have committed. */
    function* write(decide: (earlier: Transfer | undefined) => { legs: Outgoing[]; records: boolean }): Handler {
      const numbers = new Map(seqs);
      let record: Transfer | undefined;
      yield* studentTransact('submit', readSet, (books) => {
        record = books.findTransfer(request.id);
        const { legs, records } = decide(record);
        for (const [bank, leg] of legs) numbers.set(leg.kind, books.enqueue(bank, leg));
        // Saved last, when the legs have their numbers. A key that is on record keeps its first transfer.
        if (records) record ??= books.recordTransfer(fields(numbers, (bank) => books.link(bank).head + 1));
      });
      seqs = numbers;
      stored = record;
    }

    const effects: Effects = {
      *read(_, decide) {
        stored = (yield* studentRead(readSet)).findTransfer(request.id);
        student.tell(
          node,
          `reads ${request.id}`,
          `reads, with no lock, that ${request.id} is ${stored ? '' : 'not '}on record.`,
        );
        decide({ methods: { findTransfer: findTransfer(() => stored) } });
      },
      transact: (_, decide) =>
        write((earlier) => {
          const draft = { legs: [] as Outgoing[], records: false };
          const methods: OfferedBooks['methods'] = {
            findTransfer: findTransfer(() => earlier ?? (draft.records ? request : undefined)),
            enqueue: (args) => void draft.legs.push(outgoing('books.enqueue')(args)),
            recordTransfer: taking('books.recordTransfer(request)', recordArguments, ({ id, from, to, amount }) => {
              checkKey(id);
              if (from !== request.from || to !== request.to || amount !== request.amount) {
                throw new Mistake('A record must keep the from, to and amount of its request');
              }
              draft.records = true;
            }),
          };
          return decide({ methods }) ? draft : { legs: [], records: false };
        }),
      publish(args) {
        if (!canPublish) throw new Mistake('publish is not part of this lab');
        // `publish` is modelled as a broker that never loses a message. It still cannot commit together with the
        // database, which is the point of the lab.
        const legs = [outgoing('publish')(args)];
        return write(() => ({ legs, records: false }));
      },
      reply: taking("reply('accepted'), reply('replayed') or reply('key-reused')", replyArguments, function* (answer) {
        if (answered) throw new Mistake('This request has been answered already. Is a return missing?');
        answered = true;
        const record = stored ?? { ...fields(seqs, () => 0), position: 0 };
        yield* reply([answer === 'accepted' ? { record, replayed: false } : replay(record, answer === 'replayed')]);
      }),
    };

    const failure = yield* student.handle(node, 'submit', [{ ...paymentOf(request), payerBank, payeeBank }], effects);
    if (answered) return;
    // After a database failure the outcome is unknown, so the caller gets an error and repeats the request.
    if (failure) throw failure;
    student.fail(node, 'submit', 'submit returned without a reply, so its caller would wait for ever');
  }

  return {
    *submit(node, requests) {
      for (const request of requests) {
        const plan = planTransfer(yield* read(readSetOfTransfers(node, [request])), request);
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
