import { send, transact } from '../../shared/model/effects.ts';
import { answerTo, enqueueReceipt } from '../../shared/protocol/handlers/receive.ts';
import { createProtocol } from '../../shared/protocol/protocol.ts';
import { applyMessage } from '../../shared/protocol/rules/messages.ts';
import { needsOfMessages } from '../../shared/protocol/rules/needs.ts';
import { standing } from '../../shared/protocol/rules/status.ts';
import { explain } from '../../shared/sim/explain.ts';
import { explore } from '../../shared/sim/explore.ts';
import { presets } from '../../shared/sim/explorer/presets.ts';
import type { Trace } from '../../shared/sim/trace.ts';

/** The simulator's story of a receiver that applies whatever arrives, without a look at its NQ. */
export function traceOfForgetfulReceiver(): Trace {
  const protocol = createProtocol({
    *receive(node, range) {
      const answer = yield* transact('apply', needsOfMessages(node, range.messages), (books) => {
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
  const program = { boot: () => protocol, standing };
  const [failure] = explore(program, presets.direct).failures;
  if (!failure) throw new Error('The explorer found nothing wrong with the forgetful receiver');
  return explain(program, failure);
}
