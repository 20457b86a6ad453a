import { send, transact } from '../../shared/model/effects.ts';
import { defaultNetwork } from '../../shared/model/network.ts';
import { answerTo, enqueueReceipt } from '../../shared/protocol/apply/apply-and-advance-nq.ts';
import { applyMessage } from '../../shared/protocol/apply/message-effects.ts';
import { createProtocol } from '../../shared/protocol/protocol.ts';
import { readSetOfMessages } from '../../shared/protocol/read-sets.ts';
import { statusOf } from '../../shared/protocol/status.ts';
import type { Trace } from '../../shared/report/trace.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { explain, narrate } from '../../shared/sim/explain.ts';
import { explore } from '../../shared/sim/explorer/explore.ts';
import { presets } from '../../shared/sim/explorer/presets.ts';

/** The simulator's trace of a receiver that applies whatever arrives, without a look at its NQ. */
export function traceOfForgetfulReceiver(): Trace {
  const protocol = createProtocol({
    *receive(node, range) {
      const answer = yield* transact('apply', readSetOfMessages(node, range.messages), (books) => {
        for (const queued of range.messages) {
          applyMessage(books, queued.message);
          if (queued.seq === books.nq(range.from) + 1) books.advanceNq(range.from, queued);
        }
        if (range.messages.length > 0) enqueueReceipt(books);
        return answerTo(books, range);
      });
      yield* send(answer);
    },
  });
  const program = { boot: () => protocol, statusOf };
  const [failure] = explore(program, presets.direct).failures;
  if (!failure) throw new Error('The explorer found nothing wrong with the forgetful receiver');
  return explain(program, failure);
}

/** Long names that differ only at their ends. The verdict names carol, the third account of her bank. */
export function traceOfTenBanks() {
  const banks = Array.from({ length: 10 }, (_, index) => `first-national-ban-${index}`);
  const opening = (id: string, bank: string) => ({ id, bank, balance: 100_00n, overdraft: false });
  const accounts = [
    ...banks.map((bank, index) => opening(`checking-account-no${index}`, bank)),
    ...['ann', 'carol'].map((id) => opening(id, banks[1])),
  ];
  const network = { ...defaultNetwork, banks, clearing: banks[0], accounts, atms: [] };
  const trace = narrate(programOf(), { setup: { network }, moves: [] });
  return { ...trace, violation: { message: 't1 was never taken from carol.' } };
}
