// Adds its follow-up job on every delivery, under an id that makes repeats one.
import { consume, debitOnce, openQueue, transaction } from '../parts.js';

const receipts = await openQueue('receipts');

consume(async (payment) => {
  await transaction((db) => debitOnce(db, payment));
  await receipts.add('receipt', payment, { jobId: payment.id });
});
