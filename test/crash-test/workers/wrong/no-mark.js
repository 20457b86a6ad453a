// Trusts the queue to deliver once.
import { consume, debit, transaction } from '../parts.js';

consume((payment) => transaction((db) => debit(db, payment)));
