// pg-boss brings a dead worker's job back by itself, once the job has expired.
import PgBoss from 'pg-boss';
import { pay } from './pay.js';

const isProducer = process.argv[2] === 'send';
const boss = new PgBoss({
  connectionString: process.env.DATABASE_URL,
  maintenanceIntervalSeconds: 1,
  supervise: !isProducer,
  schedule: false,
});
await boss.on('error', console.error).start();

if (isProducer) {
  await boss.send('payments', { id: 'p1', cents: 1000 }, { expireInSeconds: 2, retryLimit: 5 });
  await boss.stop();
} else {
  await boss.createQueue('payments');
  await boss.work('payments', { pollingIntervalSeconds: 0.5 }, ([job]) => pay(job.data));
}
