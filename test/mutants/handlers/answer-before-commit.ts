import { read, reply, transact } from '../../../shared/model/effects.ts';
import { acceptTransfer } from '../../../shared/protocol/outbox/write-debit-and-credit.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { readSetOfTransfers } from '../../../shared/protocol/read-sets.ts';

/** Works out the answer, gives it, and saves afterwards. */
export default {
  *submit(node, requests) {
    const readSet = readSetOfTransfers(node, requests);
    const draft = yield* read(readSet);
    yield* reply(requests.map((request) => acceptTransfer(draft, request)));
    yield* transact('submit', readSet, (books) => requests.map((request) => acceptTransfer(books, request)));
  },
} satisfies Partial<Handlers>;
