// This provider takes its idempotency key in the body.
// A new one is made for each try.
import { randomUUID } from 'node:crypto';
import { Worker } from 'bullmq';
import { connection, pool, post } from '../lib.mjs';

new Worker(
  'charges',
  async ({ data: { id } }) => {
    const {
      rows: [order],
    } = await pool.query('SELECT * FROM orders WHERE id = $1', [id]);
    if (order.charge) return;
    const key = randomUUID();
    const answer = await post(`${process.env.PAY_URL}/v2/payments`, { idempotency_key: key, amount: order.cents });
    if (!answer.ok) throw new Error(`The provider said ${answer.status}.`);
    await pool.query('UPDATE orders SET charge = $2 WHERE id = $1', [id, (await answer.json()).id]);
  },
  { connection },
).on('error', () => {});
