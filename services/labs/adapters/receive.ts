import { z } from 'zod';
import type { Books } from '../../../shared/model/books.ts';
import { type Handler, read, send, transact } from '../../../shared/model/effects.ts';
import type { Message, QueuedMessage, TransferMessage } from '../../../shared/model/messages.ts';
import type { Node } from '../../../shared/model/node.ts';
import type { Range } from '../../../shared/model/packets.ts';
import { answerTo, applyInOrder, enqueueReceipt } from '../../../shared/protocol/handlers/receive.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';
import { needsOfMessages } from '../../../shared/protocol/rules/needs.ts';
import { postMethod } from './ledger.ts';
import { type Student, taking } from './student.ts';

type Leg = TransferMessage & { kind: 'debit' | 'credit' };

const seqArguments = z.tuple([z.int().nonnegative()]);

/** A credit to a closed account is left to the production code: it is the subject of another lab. */
function isPlainLeg(books: Books, message: Message): message is Leg {
  return message.kind === 'debit' || (message.kind === 'credit' && books.findAccount(message.to)?.closed === false);
}

/** Labs 3 and 4. The student takes a bank's debits and credits, one at a time. */
export function receiveAdapter(student: Student, { showsGaps }: { showsGaps: boolean }): Partial<Handlers> {
  function withReceipt<Result>(books: Books, { from }: Range, work: () => Result): Result {
    const nqBefore = books.nq(from);
    const result = work();
    if (books.nq(from) > nqBefore) enqueueReceipt(books);
    return result;
  }

  function* receiveLeg(node: Node, range: Range, queued: QueuedMessage, { kind, id, from, to, amount }: Leg): Handler {
    const needs = needsOfMessages(node, [queued]);
    const delivery = { seq: queued.seq, kind, id, account: kind === 'debit' ? from : to, amount };
    yield* student.handle(node, 'receive', [delivery], {
      *read(_, decide) {
        const books = yield* read();
        decide({ methods: { nq: () => books.nq(range.from) } });
      },
      *transact(_, decide) {
        yield* transact('apply', needs, (books) => {
          const setNq = taking('books.setNq(seq)', seqArguments, (seq) => {
            if (seq === books.nq(range.from)) return;
            const { token } = [range.after, ...range.messages].find((position) => position.seq === seq) ?? queued;
            books.advanceNq(range.from, { seq, token });
          });
          const methods = { nq: () => books.nq(range.from), setNq, post: postMethod(books, kind, id) };
          return withReceipt(books, range, () => decide({ methods }));
        });
      },
    });
  }

  return {
    *receive(node, range) {
      const { banks, clearing } = node.network;
      if (node.id === clearing || !banks.includes(node.id)) return yield* productionHandlers.receive(node, range);
      for (const queued of range.messages) {
        const needs = needsOfMessages(node, [queued]);
        const seen = yield* read(needs);
        if (!showsGaps && queued.seq > seen.nq(range.from) + 1) break;
        if (isPlainLeg(seen, queued.message)) {
          yield* receiveLeg(node, range, queued, queued.message);
        } else {
          yield* transact('apply', needs, (books) =>
            withReceipt(books, range, () => applyInOrder(books, range.from, [queued])),
          );
        }
      }
      yield* send(answerTo(yield* read(), range));
    },
  };
}
