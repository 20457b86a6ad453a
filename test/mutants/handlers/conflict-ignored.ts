import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { transferMessage } from '../../../shared/protocol/rules/legs.ts';
import { dispatch } from '../../../shared/protocol/rules/messages.ts';
import { acceptTransfer } from '../../../shared/protocol/rules/transfers.ts';
import { submitterThat } from '../parts.ts';

/** INSERT ... ON CONFLICT DO NOTHING for the key, while the updates after it still run. */
export default {
  submit: submitterThat((books, request) => {
    const outcome = acceptTransfer(books, request);
    if ('record' in outcome && outcome.replayed && !outcome.record.refusal && outcome.record.route !== 'holding') {
      dispatch(books, outcome.record.payerBank, transferMessage('debit', request));
      dispatch(books, outcome.record.payeeBank, transferMessage('credit', request));
    }
    return outcome;
  }),
} satisfies Partial<Handlers>;
