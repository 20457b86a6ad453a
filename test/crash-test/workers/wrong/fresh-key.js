// Makes up its key on each delivery.
import { randomUUID } from 'node:crypto';
import { consume, debit, mark, transaction } from '../parts.js';

consume((payment) =>
  transaction(async (db) => {
    if (await mark(db, { id: randomUUID() })) await debit(db, payment);
  }),
);
