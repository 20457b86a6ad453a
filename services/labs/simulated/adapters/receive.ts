import { z } from 'zod';
import type { Books } from '../../../../shared/model/books.ts';
import { type Handler, read, send, transact } from '../../../../shared/model/effects.ts';
import type { Message, QueuedMessage, TransferMessage } from '../../../../shared/model/messages.ts';
import type { Node } from '../../../../shared/model/node.ts';
import type { Range } from '../../../../shared/model/packets.ts';
import { answerTo, applyInOrder, enqueueReceipt } from '../../../../shared/protocol/apply/apply-and-advance-nq.ts';
import { type Handlers, productionHandlers } from '../../../../shared/protocol/protocol.ts';
import { readSetOfMessages } from '../../../../shared/protocol/read-sets.ts';
import { Draft, type LabPosting, netted } from './ledger.ts';
import { type StudentCode, studentRead, studentTransact, taking } from './student.ts';

type StudentLeg = TransferMessage & { kind: 'debit' | 'credit' };
type QueuedLeg = QueuedMessage & { readonly message: StudentLeg };

const seqArguments = z.tuple([z.int().nonnegative()]);

/** A credit to a closed account is left to the production code: it is the subject of another lab. */
function isPlainLeg(books: Books, message: Message): message is StudentLeg {
  return message.kind === 'debit' || (message.kind === 'credit' && books.findAccount(message.to)?.closed === false);
}

function postingOf({ message: { kind, from, to, amount } }: QueuedLeg): LabPosting {
  return kind === 'debit' ? { account: from, amount: -amount, kind } : { account: to, amount, kind };
}

/**
 * Writes an entry for each amount that the student's code has posted. An entry must name its message, but `post` does
 * not say which. If the amounts add up to the messages that NQ now `covers`, those are used. Otherwise each amount is
 * matched to a similar message, or else to the `current` one, which is the one that NQ was set to, if any.
 */
function writeEntries(books: Books, draft: Draft, covers: QueuedLeg[], current: QueuedLeg, shown: QueuedLeg[]): void {
  const write = ({ message: { kind, id } }: QueuedLeg, { account, amount }: LabPosting): void =>
    books.post(account, amount, kind, id);
  const kind = draft.postings[0]?.kind ?? 'debit';
  const undone = covers.map(postingOf).map(({ account, amount }) => ({ account, amount: -amount, kind }));
  if (netted([...draft.postings, ...undone]).length === 0) {
    for (const leg of covers) write(leg, postingOf(leg));
    return;
  }
  const unposted = new Set([...covers, current, ...shown]);
  const rest: LabPosting[] = [];
  for (const posting of draft.postings) {
    const isAlike = ({ account, amount }: LabPosting): boolean =>
      account === posting.account && amount === posting.amount;
    const leg = [...unposted].find((leg) => isAlike(postingOf(leg)));
    if (leg && unposted.delete(leg)) write(leg, posting);
    else rest.push(posting);
  }
  for (const posting of netted(rest)) write(current, posting);
}

/** Labs 3 and 4. The student takes a bank's debits and credits, one at a time. */
export function receiveAdapter(student: StudentCode, { showsGaps }: { showsGaps: boolean }): Partial<Handlers> {
  function withReceipt<Result>(books: Books, { from }: Range, work: () => Result): Result {
    const nqBefore = books.nq(from);
    const result = work();
    if (books.nq(from) > nqBefore) enqueueReceipt(books);
    return result;
  }

  function* receiveLeg(node: Node, range: Range, current: QueuedLeg, nqSeen: number): Handler {
    // The student's code may have kept any message that this process was given and NQ does not cover.
    const earlier = (node.notes?.shown ?? []) as QueuedLeg[];
    const shown = [...earlier.filter(({ seq }) => seq > nqSeen && seq !== current.seq), current];
    node.notes = { ...node.notes, shown };
    const { kind, id, amount } = current.message;
    const delivery = { seq: current.seq, kind, id, account: postingOf(current).account, amount };

    yield* student.handle(node, 'receive', [delivery], {
      *read(_, decide) {
        const books = yield* studentRead();
        const nq = books.nq(range.from);
        student.tell(node, `reads NQ = ${nq}`, `reads, with no lock, that NQ is ${nq}.`);
        decide({ methods: { nq: () => nq } });
      },
      transact: (_, decide) =>
        studentTransact('apply', readSetOfMessages(node, shown), (books) => {
          const draft = new Draft(books);
          const nqBefore = books.nq(range.from);
          let nq = nqBefore;
          let meant = current;
          const setNq = taking('books.setNq(seq)', seqArguments, (seq) => {
            nq = seq;
            meant = shown.find((leg) => leg.seq === seq) ?? current;
          });
          if (!decide({ methods: { nq: () => nq, setNq, post: draft.postMethod(kind) } })) return;
          const covers = shown.filter(({ seq }) => seq > nqBefore && seq <= nq).sort((a, b) => a.seq - b.seq);
          writeEntries(books, draft, covers, meant, shown);
          if (nq === nqBefore) return;
          const { token } = [...covers, range.after, ...range.messages].find(({ seq }) => seq === nq) ?? current;
          withReceipt(books, range, () => books.advanceNq(range.from, { seq: nq, token }));
        }),
    });
  }

  return {
    *receive(node, range) {
      const { banks, clearing } = node.network;
      if (node.id === clearing || !banks.includes(node.id)) return yield* productionHandlers.receive(node, range);
      for (const queued of range.messages) {
        const readSet = readSetOfMessages(node, [queued]);
        const seen = yield* read(readSet);
        if (!showsGaps && queued.seq > seen.nq(range.from) + 1) break;
        if (isPlainLeg(seen, queued.message)) {
          yield* receiveLeg(node, range, queued as QueuedLeg, seen.nq(range.from));
        } else {
          yield* transact('apply', readSet, (books) =>
            withReceipt(books, range, () => applyInOrder(books, range.from, [queued])),
          );
        }
      }
      yield* send(answerTo(yield* read(), range));
    },
  };
}
