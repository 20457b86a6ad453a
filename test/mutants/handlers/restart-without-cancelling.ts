import { transact } from '../../../shared/model/effects.ts';
import { decline } from '../../../shared/protocol/atm/at-the-atm.ts';
import { detailsOf } from '../../../shared/protocol/atm/at-the-bank.ts';
import { type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';

/** After a restart the ATM declines what was open, but does not tell the bank. */
export default {
  *recover(node) {
    yield* transact('recover', { asking: true }, (books) => {
      for (const withdrawal of books.asking()) decline(books, detailsOf(withdrawal), 'normal', 'restarted');
    });
    yield* productionHandlers.recover(node);
  },
} satisfies Partial<Handlers>;
