// Logs an error, and calls the job done.
import { consume, debitOnce, transaction } from '../parts.js';

consume((payment) => transaction((db) => debitOnce(db, payment)).catch(console.error));
