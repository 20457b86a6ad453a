// The mark goes in first, in the transaction of the debit.
import { consume, debitOnce, transaction } from '../parts.js';

consume((payment) => transaction((db) => debitOnce(db, payment)));
