import { acceptTransfer } from '../../../shared/protocol/outbox/write-debit-and-credit.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { submitterThat } from '../parts.ts';

/** Answers a known key with its first answer, whatever is asked under it now. */
export default {
  submit: submitterThat((books, request) => {
    const record = books.findTransfer(request.id);
    return record ? { record, replayed: true } : acceptTransfer(books, request);
  }),
} satisfies Partial<Handlers>;
