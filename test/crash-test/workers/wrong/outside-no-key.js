// Charges with no idempotency key.
import { charge, consume, mark, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    if (await mark(db, payment)) await charge(payment);
  }),
);
