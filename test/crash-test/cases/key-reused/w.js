import { Worker } from 'bullmq';
import { connection, debitOnce } from '../wallet.js';

// BUG: the key names the customer, not the payment. Stripe answers the second charge with 400 idempotency_error.
new Worker(
  'pay',
  async ({ data }) => {
    const r = await fetch(`${process.env.STRIPE_URL}/v1/charges`, {
      method: 'POST',
      headers: { 'Idempotency-Key': 'customer-w' },
      body: new URLSearchParams({ amount: data.cents }),
    });
    if (!r.ok) throw new Error('refused');
    await debitOnce(data);
  },
  { connection },
);
