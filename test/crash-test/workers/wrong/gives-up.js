// Takes every error for one that no retry can mend.
import { UnrecoverableError } from 'bullmq';
import { consume, debitOnce, transaction } from '../parts.js';

consume((payment) =>
  transaction((db) => debitOnce(db, payment)).catch((error) => {
    throw new UnrecoverableError(error.message);
  }),
);
