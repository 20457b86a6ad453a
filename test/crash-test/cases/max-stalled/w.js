import { Worker } from 'bullmq';
import { connection, debitOnce } from '../wallet.js';

new Worker('pay', ({ data }) => debitOnce(data), { connection, maxStalledCount: 0 });
