// Checks the funds before the key, so a retry is told that a payment which was made has failed.
import { debitOnce, serve, transaction } from '../parts.js';

serve((payment) =>
  transaction(async (db) => {
    const { rows } = await db.query('SELECT cents FROM wallets FOR UPDATE');
    if (rows[0].cents < payment.cents) return 402;
    await debitOnce(db, payment);
  }),
);
