import { type Books, type Handler, type Request, read, reply, transact } from 'queuebank/lab';

function writeAll(books: Books, request: Request) {
  books.recordTransfer(request);
  books.enqueue(request.payerBank, { kind: 'debit', ...request });
  books.enqueue(request.payeeBank, { kind: 'credit', ...request });
}

export function* submit(request: Request): Handler {
  let isNew = true;
  try {
    isNew = yield* transact((books) => {
      if (books.findTransfer(request.id)) return false;
      writeAll(books, request);
      return true;
    });
  } catch {
    // Did it commit? If not, do it now.
    if (yield* read((books) => books.findTransfer(request.id))) isNew = false;
    else yield* transact((books) => writeAll(books, request));
  }
  yield* reply(isNew ? 'accepted' : 'replayed');
}
