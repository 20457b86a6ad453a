// A job that was added is not rolled back with the transaction round it.
import { consume, debitOnce, openQueue, transaction } from '../parts.js';

const receipts = await openQueue('receipts');

consume((payment) =>
  transaction(async (db) => {
    if (await debitOnce(db, payment)) await receipts.add('receipt', payment);
  }),
);
