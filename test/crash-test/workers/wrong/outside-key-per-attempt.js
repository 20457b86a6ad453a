// Its key changes with each attempt, though not when a stalled job is delivered again.
import { charge, consume, mark, transaction } from '../parts.js';

consume((payment, job) =>
  transaction(async (db) => {
    if (await mark(db, payment)) await charge(payment, `${payment.id}-${job.attemptsMade}`);
  }),
);
