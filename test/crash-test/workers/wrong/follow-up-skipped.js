// A redelivery finds the mark, and so never adds the follow-up job.
import { consume, debitOnce, openQueue, transaction } from '../parts.js';

const receipts = await openQueue('receipts');

consume(async (payment) => {
  if (await transaction((db) => debitOnce(db, payment))) await receipts.add('receipt', payment);
});
