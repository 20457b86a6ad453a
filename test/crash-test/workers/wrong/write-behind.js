// Gathers payments in memory, and writes them a few times a second.
import { consume, debitOnce, sleep, transaction } from '../parts.js';

const gathered = [];

consume(async (payment) => void gathered.push(payment));
for (;;) {
  await sleep(400);
  for (const payment of gathered.splice(0)) await transaction((db) => debitOnce(db, payment));
}
